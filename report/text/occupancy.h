// The answer of softwarp occupancy.
#pragma once

#include "sim/device/occupancy.h"

namespace softwarp::report {

std::string occupancy_text(const device::Profile& device, const device::BlockResources& block);
std::string occupancy_json(const device::Profile& device, const device::BlockResources& block);

}  // namespace softwarp::report
