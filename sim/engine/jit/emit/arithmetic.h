// The instructions whose result depends on their sources only. The interpreter's handlers define them, and
// tests hold these to the same bits.
#pragma once

#include "sim/engine/jit/emit/builder.h"
#include "sim/ir/instruction.h"

namespace softwarp::jit {

struct Computation {
  const ir::Instruction& instruction;
  const Values& sources;
  size_t dest;  // which of the results is wanted
  bool has_constant_divisor;

  const Value& operator[](size_t source) const { return sources[source]; }
};

// Starts the function that writes the code for one result. A row of the opcode table with the trait Compiled
// and without one fails to link. A NaN that should be the canonical float may come out with any bits.
#define EMITTER(opcode) Value emit_##opcode(const Computation& in)

#define OPCODE(name, unit, traits, operands, forms) EMITTER(name);
#include "sim/ir/table/opcodes.inc"
#undef OPCODE

// The forms of two opcodes that also have integer ones.
Value compare_floats(const Computation& in);
Value convert_floats(const Computation& in);

// The value that a type's low bits stand for, in `bits` bits.
inline Value extend(const Value& value, ir::Type type, unsigned bits) {
  return value.resized(8 * ir::size_of(type)).resized(bits, ir::is_signed(type));
}

}  // namespace softwarp::jit
