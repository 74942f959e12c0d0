#include "sim/engine/jit/plan/lowering.h"

#include "sim/engine/grid/block.h"
#include "sim/engine/interpreter/memory/spaces.h"
#include "sim/engine/jit/emit/formula.h"

namespace softwarp::jit {
namespace {

using ir::Instruction;
using ir::Modifier;
using ir::Opcode;
using Kind = ir::Operand::Kind;

}  // namespace

Lowering lowering_of(const Instruction& instruction, SimdLevel simd) {
  if (formula_of(instruction)) {
    const bool is_directed = instruction.has(Modifier::Rz, Modifier::Rm, Modifier::Rp);
    return is_directed && simd != SimdLevel::Avx512 ? Lowering::Handler : Lowering::Compute;
  }
  if (ir::needs_whole_warp(instruction.opcode) && ir::unit_of(instruction.opcode) != ir::Unit::Sync)
    return Lowering::Collective;
  if (ir::uses_mbarrier(instruction.opcode)) return Lowering::Handler;
  if (ir::is_collective(instruction.opcode)) return Lowering::Collective;
  switch (instruction.opcode) {
    case Opcode::ReadSpecial: {
      using enum ir::SpecialGroup;
      const bool is_at_hand = is_one_of(info(instruction.special()).group,
                                        {ThreadIndex, BlockSize, BlockIndex, GridSize, OfLane});
      return is_at_hand || instruction.special() == ir::Special::FrameBase ? Lowering::Special
                                                                           : Lowering::Handler;
    }
    case Opcode::Load:
    case Opcode::Store:
      return instruction.has(Modifier::ClusterWindow) || engine::needs_order(instruction) ? Lowering::Handler
                                                                                          : Lowering::Access;
    case Opcode::Activemask: return Lowering::Collective;
    case Opcode::Branch:
    case Opcode::Return:
    case Opcode::Exit: return Lowering::Jump;
    case Opcode::Call: return instruction.is_guarded() ? Lowering::Deoptimize : Lowering::Call;
    case Opcode::Barrier: {
      const ir::Operand& number = instruction.sources[0];
      const bool is_fixed = number.is(Kind::Immediate) && number.value < engine::Block::kBarriers &&
                            instruction.sources[1].is(Kind::Immediate);
      return is_fixed && !instruction.is_guarded() ? Lowering::Barrier : Lowering::Deoptimize;
    }
    case Opcode::Alloca:
    case Opcode::StackRestore: return Lowering::Deoptimize;
    default: break;
  }
  if (has(instruction.opcode, ir::Trait::NoEffect)) return Lowering::Skip;
  const ir::Unit unit = ir::unit_of(instruction.opcode);
  return unit == ir::Unit::Control || unit == ir::Unit::Sync ? Lowering::Deoptimize : Lowering::Handler;
}

bool has_side_effect(const Instruction& instruction) {
  return has(instruction.opcode, ir::Trait::Writes | ir::Trait::Fence);
}

}  // namespace softwarp::jit
