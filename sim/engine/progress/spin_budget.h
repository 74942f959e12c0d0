// Forward progress. Each backward branch is charged to its warp's spin budget: much if the loop looks like a
// spin wait, little if it computes. A warp whose budget runs out lets other lanes, warps and blocks run.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/ir/analysis/liveness.h"

namespace softwarp::engine {

constexpr int32_t kSpinBudget = 1 << 20;
// For lanes let past a reconvergence point: enough to leave a critical section, not to run far ahead.
constexpr int32_t kBriefSpinBudget = 1 << 12;

// The cost of each instruction of the function; 0 for all but backward branches and some returns.
std::vector<int32_t> find_spin_costs(const ir::Function& function, const std::vector<ir::LiveRange>& ranges);

// Whether the instruction tests an mbarrier, and a thread whose test fails does nothing but come back to it.
bool is_only_retried(const ir::Function& function, uint32_t index);

}  // namespace softwarp::engine
