// Moves the lanes of one call between the interpreter and compiled code.
#pragma once

#include "sim/engine/jit/run/code.h"

namespace softwarp::jit {

// Takes the lanes of the warp's running call, which must be at the start of a segment. False, with the warp
// unchanged, if the code was not made for where they are or for what their registers hold.
bool take_lanes(const Code& code, engine::Warp& warp, CompiledWarp& state);
// The running lanes go on at `state.instruction`, and those that wait go on where they are.
void return_lanes(const Code& code, CompiledWarp& state, engine::Warp& warp);

}  // namespace softwarp::jit
