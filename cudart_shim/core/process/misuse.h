// What the checker reports of the host's calls: mistakes with memory, and work that never ran.
#pragma once

#include "cudart_shim/core/error.h"

namespace softwarp::core {

// For an error that a call is about to return. False if it is no finding, or the program is not being
// checked.
bool report_to_checker(const Error& error);

// These tell the user, and are a finding of the checker or a failure in the profile.
void report_refused_launch(const std::string& why);
void report_unsupported(const std::string& what);
void report_lost_work(const std::string& why);

}  // namespace softwarp::core
