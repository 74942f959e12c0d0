// Rewrites the less common forms of instructions into plain ones, so that engines need only those.
#pragma once

#include "sim/ir/kernel.h"

namespace softwarp::passes {

// Afterwards every register operand has the class of its operand's type, only guards are negated, only
// ReadSpecial reads special registers, Setp has one result and two sources, and there is no Set, Slct or
// Cvta. Of the instructions that replace one, all but one are implicit.
void legalize(ir::Function& function);

}  // namespace softwarp::passes
