#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/ir/opcode.h"

namespace softwarp::exec {

// What `red` does to an aligned value in global memory.
void reduce_atomically(const ir::Operation& reduction, std::byte* cell, uint64_t operand);

}  // namespace softwarp::exec
