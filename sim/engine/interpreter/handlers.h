// Picks the handler that executes an instruction.
#pragma once

#include <optional>
#include <string>

#include "sim/engine/program/op.h"
#include "support/host/simd.h"

namespace softwarp::engine {

// Starts the function that picks an opcode's handler by the instruction's types and modifiers, and by the
// host's vector unit. It gives null for a form that it lacks. A row of the opcode table without one fails to
// link.
#define HANDLER(opcode)                                                        \
  Handler select_##opcode([[maybe_unused]] const ir::Instruction& instruction, \
                          [[maybe_unused]] SimdLevel simd)

#define OPCODE(name, unit, traits, operands, forms) HANDLER(name);
#include "sim/ir/table/opcodes.inc"
#undef OPCODE

// For the rows with the trait Defined, by their unit.
Handler select_integer(const ir::Instruction& instruction, SimdLevel simd);
Handler select_floating(const ir::Instruction& instruction, SimdLevel simd);
Handler select_convert(const ir::Instruction& instruction, SimdLevel simd);

// Fills in the handlers of an Op that has its instruction.
void select_handlers(Op& op, SimdLevel simd);

// Nothing if it can be executed.
std::optional<std::string> why_unsupported(const ir::Instruction& instruction);

}  // namespace softwarp::engine
