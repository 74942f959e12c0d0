// Rewrites the less common forms of instructions into plain ones, so that engines need only those.
#pragma once

#include "sim/ir/kernel.h"

namespace softwarp::passes {

// Afterwards the function keeps the rules of verifier.h. Of the instructions that replace
// one, all but one are implicit.
void legalize(ir::Function& function);

}  // namespace softwarp::passes
