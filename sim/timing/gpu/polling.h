// Kernels that wait for memory to change.
#pragma once

#include "sim/ir/kernel.h"

namespace softwarp::timing {

// Whether it has a loop that may wait for another block, another kernel or the host.
bool may_wait(const ir::Kernel& kernel);

// Such a kernel gets short slices, since what it waits for may need the same host thread.
constexpr int64_t kStepsPerWaitingSlice = 1 << 9;

}  // namespace softwarp::timing
