// Finds the variables of a kernel that it may compute with before it has given them a value.
#pragma once

#include "sim/engine/program/program.h"

namespace softwarp::check {

struct UnsetRegister {
  engine::Slot slot;
  const engine::Op* use;
};

// The compiler itself leaves many registers unset whose value it knows not to matter, and stores some as
// padding. So these are only those that a tensor core takes, or that gather a sum or a maximum.
std::vector<UnsetRegister> find_unset_registers(const engine::Routine& routine);

}  // namespace softwarp::check
