// From a plan to a module in LLVM's intermediate language.
#pragma once

#include <string>

#include "sim/engine/jit/plan/plan.h"

namespace softwarp::jit {

// It defines one CompiledFunction, and holds no address: the same text serves any process.
std::string emit_function(const Plan& plan);

}  // namespace softwarp::jit
