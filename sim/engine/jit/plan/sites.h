// Which loads and stores compiled code makes by itself.
#pragma once

#include "sim/engine/jit/plan/plan.h"

namespace softwarp::jit {

// No lane of a site's group reaches further than this from the first one's address.
constexpr int64_t kLargestSiteReach = 1 << 20;

// Whether one check of each group's first address can vouch for all its lanes.
bool has_affine_addresses(const ir::Instruction& access, const Uniformity& address);

}  // namespace softwarp::jit
