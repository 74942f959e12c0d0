#include "sim/engine/interpreter/handlers.h"

#include <array>

#include "sim/engine/warp/warp.h"

namespace softwarp::exec {
namespace {

constexpr std::array kFamilies = {
    select_integer,         select_bitwise,    select_float,    select_half,
    select_compare,         select_convert,    select_move,     select_load_store,
    select_atomic,          select_collective, select_control,  select_stack,
    select_video,           select_texture,    select_surface,  select_product,
    select_matrix_transfer, select_copy,       select_mbarrier, select_cluster};

Handler semantics_of(const ir::Instruction& instruction, SimdLevel simd) {
  for (const auto family : kFamilies) {
    if (const Handler handler = family(instruction, simd)) return handler;
  }
  return nullptr;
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
  if (!op.semantics) op.semantics = select_control(ir::Instruction{}, simd);  // as an invalid instruction
  const Handler rounding = select_rounding(instruction);
  op.unguarded = rounding ? rounding : op.semantics;
  op.run = instruction.is_guarded() ? run_guarded : op.unguarded;
}

}  // namespace softwarp::exec
