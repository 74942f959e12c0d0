// Finds the accesses to shared memory that have nothing to race with between their barriers, like the reads
// of a tile.
#pragma once

#include "sim/tools/check/sites.h"

namespace softwarp::check {

// In the kernel's own function, and for a launch without clusters.
std::vector<uint32_t> find_quiet_sites(const engine::Routine& entry, const Sites& sites);

}  // namespace softwarp::check
