// What other code shares with the atomics' handlers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/engine/launch.h"

namespace softwarp::engine {

// Of an atom or red on single values of up to 64 bits, whose addresses have been checked.
struct AtomicRows {
  const ir::Operation* atom;
  std::byte* base;
  const int32_t* offsets;  // from there
  const std::byte *b, *c;
  std::byte* olds;  // null if nobody wants them
  bool in_global;
  bool is_alone;  // no other host thread can touch the cells meanwhile
};

using AtomicUpdate = void (*)(const AtomicRows& rows, LaneMask lanes);

inline bool is_scalar_atomic(const ir::Operation& atom) {
  return ir::is_atomic(atom.opcode) && ir::is_simple_access(atom.opcode) && atom.vector == 1;
}
AtomicUpdate select_update(const ir::Operation& atom, SimdLevel simd);
inline bool updates_alone(const ir::Operation& atom, const Launch& launch) {
  return launch.has_one_worker && !atom.has(ir::Modifier::System);
}

// What `red` does to an aligned value in global memory.
void reduce_atomically(const ir::Operation& reduction, std::byte* cell, uint64_t operand);

}  // namespace softwarp::engine
