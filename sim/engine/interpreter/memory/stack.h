// The limit that cudaLimitStackSize sets.
#pragma once

#include "sim/engine/warp/call_stack.h"

namespace softwarp::engine {

// Throws Fault if `lanes`, which have come to `frame` by way of `op`, would have overflowed on any card.
void check_stack_limit(const Warp& warp, const Op* op, const Frame& frame, LaneMask lanes);

}  // namespace softwarp::engine
