// A launch's main figures and findings, for people.
#pragma once

#include "report/model/profile.h"

namespace softwarp::report {

// Labels and their texts. What a launch did not do has no row.
std::vector<std::pair<std::string, std::string>> summary_rows(const device::Profile& device,
                                                              const LaunchProfile& launch);
std::string to_summary(const device::Profile& device, const LaunchProfile& launch);

}  // namespace softwarp::report
