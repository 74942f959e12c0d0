// From the timing model's totals to metrics, and to a sentence on what bounds the launch.
#pragma once

#include "report/model/profile.h"
#include "sim/timing/timing.h"

namespace softwarp::tools {

// For a profile that has its counts and lines already.
void add_timing(report::LaunchProfile& profile, const exec::Launch& launch, const timing::Timing& timing);
// The toy's rules give no more than this.
void add_cycles(report::Metrics& metrics, double cycles, const device::Profile& device);

std::vector<std::string> timing_metric_names();

}  // namespace softwarp::tools
