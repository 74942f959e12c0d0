#pragma once

#include "report/model/profile.h"

namespace softwarp::report {

// One row for each metric of each launch, and of each of its lines.
// In quotes.
std::string csv_cell(std::string_view contents);
std::string to_csv(const ProgramProfile& profile);

}  // namespace softwarp::report
