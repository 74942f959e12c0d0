// The IR as text, for error messages and tests. docs/internals/ir.md describes the form.
#pragma once

#include <string>

#include "sim/ir/kernel.h"

namespace softwarp::ir {

std::string print(const Function& function, const Instruction& instruction);
// One line for each instruction.
std::string print(const Function& function);

std::string_view name_of(Space space);
// 'p' for a predicate, 'r' for up to 32 bits and 'd' for 64.
char letter_of(RegisterClass register_class);

}  // namespace softwarp::ir
