#pragma once

#include "report/model/profile.h"

namespace softwarp::report {

// One page that needs no other file. It quotes the source files as they are now.
std::string to_html(const ProgramProfile& profile);

}  // namespace softwarp::report
