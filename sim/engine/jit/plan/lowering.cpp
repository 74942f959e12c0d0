#include "sim/engine/jit/plan/lowering.h"

#include "sim/engine/grid/block.h"
#include "sim/engine/interpreter/memory/spaces.h"

namespace softwarp::jit {
namespace {

using ir::Instruction;
using ir::Modifier;
using ir::Opcode;
using ir::Type;
using Kind = ir::Operand::Kind;

bool is_host_float(Type type) { return type == Type::F32 || type == Type::F64; }
bool rounds_to_nearest(const Instruction& instruction) {
  return !instruction.has(Modifier::Rz, Modifier::Rm, Modifier::Rp, Modifier::Rna);
}

bool computes_integer(const Instruction& instruction) {
  if (instruction.has(Modifier::Sat, Modifier::Relu) || instruction.type == Type::U16x2 ||
      instruction.type == Type::S16x2)
    return false;
  switch (instruction.opcode) {
    case Opcode::MulHi:
    case Opcode::Div:
    case Opcode::Rem: return ir::size_of(instruction.type) <= 4;
    case Opcode::Prmt: return instruction.modifiers == ir::Modifiers{};
    case Opcode::Lop3: return instruction.sources[3].is(Kind::Immediate);
    default: return true;
  }
}

bool computes_float(const Instruction& instruction) {
  if (instruction.type == Type::F64 && instruction.has(Modifier::Ftz)) return false;
  return is_host_float(instruction.type) && rounds_to_nearest(instruction) &&
         !instruction.has(Modifier::NaN, Modifier::XorSign);
}

bool computes_conversion(const Instruction& cvt) {
  const Type to = cvt.type;
  const Type from = cvt.second_type;
  if (!rounds_to_nearest(cvt) || cvt.has(Modifier::SatFinite, Modifier::Relu)) return false;
  if (!ir::is_float(from)) return !cvt.has(Modifier::Sat) && (!ir::is_float(to) || is_host_float(to));
  if (!is_host_float(from)) return false;
  if (to == from || to == Type::S32 || to == Type::U32) return true;
  return is_host_float(to) &&
         !cvt.has(Modifier::Rni, Modifier::Rzi, Modifier::Rmi, Modifier::Rpi, Modifier::Ftz, Modifier::Sat);
}

// Whether this form of a Compiled opcode has an emitter.
bool computes(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  if (!has(opcode, ir::Trait::Compiled)) return false;
  if (has(opcode, ir::Trait::Move) || opcode == Opcode::Setp || opcode == Opcode::Selp) return true;
  if (unit_of(opcode) == ir::Unit::Convert) return computes_conversion(instruction);
  return unit_of(opcode) == ir::Unit::Integer ? computes_integer(instruction) : computes_float(instruction);
}

// Whether a single-precision NaN's bits show in the result, or come from a source.
bool keeps_nan(const Instruction& instruction) {
  if (instruction.opcode != Opcode::Cvt) return instruction.opcode == Opcode::Copysign;
  if (instruction.type == Type::F64 || instruction.second_type == Type::F64)
    return ir::is_float(instruction.type);
  return instruction.type == instruction.second_type &&
         !instruction.has(Modifier::Ftz, Modifier::Sat, Modifier::Rni, Modifier::Rzi, Modifier::Rmi,
                          Modifier::Rpi);
}

}  // namespace

Lowering lowering_of(const Instruction& instruction) {
  if (computes(instruction)) return Lowering::Compute;
  if (ir::needs_whole_warp(instruction.opcode) && ir::unit_of(instruction.opcode) != ir::Unit::Sync)
    return Lowering::Collective;
  if (ir::uses_mbarrier(instruction.opcode)) return Lowering::Handler;
  if (ir::is_collective(instruction.opcode)) return Lowering::Collective;
  switch (instruction.opcode) {
    case Opcode::ReadSpecial: {
      using enum ir::SpecialGroup;
      const bool is_at_hand = is_one_of(info(instruction.special()).group,
                                        {ThreadIndex, BlockSize, BlockIndex, GridSize, OfLane});
      return is_at_hand ? Lowering::Special : Lowering::Handler;
    }
    case Opcode::Load:
    case Opcode::Store: {
      const bool is_local =
          instruction.space == ir::Space::Local || instruction.space == ir::Space::CallParam;
      return is_local || instruction.has(Modifier::ClusterWindow) || engine::needs_order(instruction)
                 ? Lowering::Handler
                 : Lowering::Access;
    }
    case Opcode::Activemask: return Lowering::Collective;
    case Opcode::Branch:
    case Opcode::Exit: return Lowering::Jump;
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

Type float_input_of(const Instruction& instruction) {
  if (instruction.opcode == Opcode::Cvt)
    return instruction.second_type == Type::F32 && !keeps_nan(instruction) ? Type::F32 : Type::None;
  if (instruction.opcode == Opcode::Setp) return instruction.type == Type::F32 ? Type::F32 : Type::None;
  return float_result_of(instruction);
}

Type float_result_of(const Instruction& instruction) {
  const ir::Unit unit = ir::unit_of(instruction.opcode);
  const bool is_arithmetic =
      unit == ir::Unit::Float || unit == ir::Unit::Special || unit == ir::Unit::Convert;
  return is_arithmetic && !keeps_nan(instruction) && instruction.type == Type::F32 && computes(instruction)
             ? Type::F32
             : Type::None;
}

}  // namespace softwarp::jit
