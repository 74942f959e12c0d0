// Checks the rules of legal IR, on which both engines and all tools rely:
//  - every register, label and call that an instruction names exists;
//  - a register has the class of the type that it is used as;
//  - only guards are negated, and only ReadSpecial reads a special register;
//  - no instruction has the trait Rewritten, and Setp has one result and two sources;
//  - a simple access has its address first, which has 64 bits unless it is in shared memory;
//  - control never runs off the end.
#pragma once

#include "sim/ir/kernel.h"

namespace softwarp::ir {

// Throws InputError with the first instruction that breaks a rule.
void verify(const Function& function);

}  // namespace softwarp::ir
