// A launch's pictures, each with its caption.
#pragma once

#include "report/model/profile.h"

namespace softwarp::report::html {

std::string roofline(const device::Profile& device, const LaunchProfile& launch);
// Against the block's size, its registers and its shared memory.
std::string occupancy_curves(device::Profile device, const LaunchProfile& launch);
// A warp's addresses over sectors or banks.
std::string pattern_figure(const device::Profile& device, const Pattern& pattern);

}  // namespace softwarp::report::html
