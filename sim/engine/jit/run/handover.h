// Moves a warp's running call between the interpreter and compiled code.
#pragma once

#include "sim/engine/jit/run/workspace.h"

namespace softwarp::jit {

// The running path must be at the start of a segment. False if compiled code cannot go on from the warp's
// state, which is then unchanged.
bool take_lanes(const Workspace& workspace, engine::Warp& warp);
// Gives the warp's running frame its registers and paths. `stop` is why the code has stopped; after a call,
// the running lanes' paths are in the callee.
void return_lanes(const Code& code, CompiledWarp& state, engine::Warp& warp, Stop stop);

}  // namespace softwarp::jit
