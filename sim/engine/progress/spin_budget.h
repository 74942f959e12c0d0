// Tells waiting from working. Each backward branch costs a warp some patience: much if its loop looks like a
// spin wait, little if it computes. A warp that runs out lets other lanes, warps and blocks run.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/ir/analysis/liveness.h"

namespace softwarp::exec {

constexpr int32_t kPatience = 1 << 20;
// For lanes let past a reconvergence point: enough to leave a critical section, not to run far ahead.
constexpr int32_t kBriefPatience = 1 << 12;

// The cost of each instruction of the function; 0 for all but backward branches and some returns.
std::vector<int32_t> find_impatience(const ir::Function& function, const std::vector<ir::LiveRange>& ranges);

// Whether the instruction tests an mbarrier, and a thread whose test fails does nothing but come back to it.
bool is_only_retried(const ir::Function& function, uint32_t index);

}  // namespace softwarp::exec
