// Waits for other warps that are no block barriers. The waiting lanes sleep until their block is woken.
#pragma once

#include "sim/engine/warp/warp.h"

namespace softwarp::engine {

// Those of `lanes`, asleep at `op`, whose wait is over. It writes their results.
LaneMask finish_wait(Warp& warp, const Op* op, LaneMask lanes);

// For `lanes`, not all 32, at an instruction that needs the whole warp: they execute it once the others have
// come. Throws Fault if those have exited.
const Op* await_whole_warp(const Op* op, Warp& warp, LaneMask lanes);

}  // namespace softwarp::engine
