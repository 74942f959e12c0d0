// What other code shares with the atomics' handlers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/ir/opcode.h"

namespace softwarp::engine {

// A 32-bit integer add in shared memory. It is common in inner loops, so it has compiled code of its own.
inline bool counts_in_shared(const ir::Operation& atom) {
  return ir::is_atomic(atom.opcode) && atom.space == ir::Space::Shared && atom.has(ir::Modifier::Add) &&
         (atom.type == ir::Type::U32 || atom.type == ir::Type::S32);
}

// What `red` does to an aligned value in global memory.
void reduce_atomically(const ir::Operation& reduction, std::byte* cell, uint64_t operand);

}  // namespace softwarp::engine
