#include "sim/engine/interpreter/handlers.h"

#include <array>

#include "sim/engine/warp/warp.h"
#include "support/host/float_environment.h"

namespace softwarp::engine {
namespace {

using ir::Opcode;
using ir::Trait;

constexpr std::array kSelectors = {
#define OPCODE(name, unit, traits, operands, forms) \
  has(Opcode::name, Trait::NoEffect | Trait::Rewritten | Trait::Defined) ? nullptr : select_##name,
#include "sim/ir/table/opcodes.inc"
#undef OPCODE
};

const Op* do_nothing(const Op* op, Warp& /*warp*/, LaneMask /*lanes*/) { return op + 1; }

Handler semantics_of(const ir::Instruction& instruction, SimdLevel simd) {
  if (has(instruction.opcode, Trait::NoEffect)) return do_nothing;
  if (has(instruction.opcode, Trait::Defined)) {
    if (unit_of(instruction.opcode) == ir::Unit::Integer) return select_integer(instruction, simd);
    return (unit_of(instruction.opcode) == ir::Unit::Convert ? select_convert : select_floating)(instruction,
                                                                                                 simd);
  }
  const auto select = kSelectors[static_cast<size_t>(instruction.opcode)];
  return select ? select(instruction, simd) : nullptr;
}

// The arithmetic is behind a pointer, so the compiler cannot move it past the changes of mode.
template <int kMode>
const Op* with_rounding(const Op* op, Warp& warp, LaneMask lanes) {
  const RoundingMode<kMode> mode;
  return op->semantics(op, warp, lanes);
}

// Null if the host's rounding mode need not change. Conversions round in software.
Handler select_rounding(const ir::Instruction& instruction) {
  if (unit_of(instruction.opcode) == ir::Unit::Convert) return nullptr;
  if (instruction.has(ir::Modifier::Rz)) return with_rounding<FE_TOWARDZERO>;
  if (instruction.has(ir::Modifier::Rm)) return with_rounding<FE_DOWNWARD>;
  return instruction.has(ir::Modifier::Rp) ? with_rounding<FE_UPWARD> : nullptr;
}

const Op* run_guarded(const Op* op, Warp& warp, LaneMask lanes) {
  lanes &= *warp.source<LaneMask>(op->guard) ^ op->guard_flip;
  return lanes != 0 ? op->unguarded(op, warp, lanes) : op + 1;
}

}  // namespace

std::optional<std::string> why_unsupported(const ir::Instruction& instruction) {
  if (instruction.opcode != ir::Opcode::Invalid && semantics_of(instruction, SimdLevel::Portable))
    return std::nullopt;
  return instruction.note.empty() ? "this form of the instruction is not supported" : instruction.note;
}

void select_handlers(Op& op, SimdLevel simd) {
  const ir::Instruction& instruction = *op.instruction;
  op.semantics = semantics_of(instruction, simd);
  if (!op.semantics) op.semantics = select_Invalid(instruction, simd);
  const Handler rounding = select_rounding(instruction);
  op.unguarded = rounding ? rounding : op.semantics;
  op.run = instruction.is_guarded() ? run_guarded : op.unguarded;
}

}  // namespace softwarp::engine
