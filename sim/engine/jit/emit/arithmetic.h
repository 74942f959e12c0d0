// The instructions whose result depends on their sources only. The interpreter's handlers define them, and
// tests hold these to the same bits.
#pragma once

#include "sim/ir/instruction.h"
#include "sim/engine/jit/emit/builder.h"

namespace softwarp::jit {

// Integers, predicates, moves and selections.
Value compute_integer(const ir::Instruction& instruction, const Values& sources, size_t dest,
                      bool has_constant_divisor);
// Whatever reads or gives a float as such. A NaN that should be the canonical float may have any bits.
Value compute_float(const ir::Instruction& instruction, const Values& sources);

// The value that a type's low bits stand for, in `bits` bits.
inline Value extend(const Value& value, ir::Type type, unsigned bits) {
  return value.resized(8 * ir::size_of(type)).resized(bits, ir::is_signed(type));
}

}  // namespace softwarp::jit
