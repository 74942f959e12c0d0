// Entering and leaving device functions, for both engines: PTX ISA 7 and 9.7.12.5.
#pragma once

#include "sim/engine/warp/warp.h"

namespace softwarp::engine {

inline const ir::Signature& call_signature(const Frame& caller, const Op* call) {
  return caller.routine->function->calls[call->instruction->offset];
}

// Makes a frame below the running one, and passes the arguments. Throws Fault.
Frame& enter_call(Warp& warp, const Op* call, const Routine& callee, LaneMask lanes);
// Passes the results to the caller.
void leave_call(Warp& warp, Frame& frame, LaneMask lanes);

}  // namespace softwarp::engine
