#pragma once

#include "report/model/profile.h"

namespace softwarp::report {

// Simulated time in the Trace Event Format, which Perfetto opens.
std::string to_trace(const ProgramProfile& profile);
// What to tell the user if it is too long to be whole.
std::optional<std::string> omission_from_trace(const ProgramProfile& profile);

}  // namespace softwarp::report
