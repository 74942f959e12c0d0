#include "sim/engine/jit/plan/lowering.h"

#include "sim/engine/grid/block.h"
#include "sim/engine/interpreter/handlers.h"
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

bool computes(const Instruction& instruction) {
  switch (instruction.opcode) {
      // clang-format off
    case Opcode::Add: case Opcode::Sub: case Opcode::MulLo: case Opcode::MulHi: case Opcode::MulWide:
    case Opcode::MadLo: case Opcode::MadWide: case Opcode::Div: case Opcode::Rem: case Opcode::Abs:
    case Opcode::Neg: case Opcode::Min: case Opcode::Max: case Opcode::And: case Opcode::Or: case Opcode::Xor:
    case Opcode::Not: case Opcode::Lop3: case Opcode::Shl: case Opcode::Shr: case Opcode::Shf: case Opcode::Popc:
    case Opcode::Clz: case Opcode::Brev: case Opcode::Bfe: case Opcode::Bfi: case Opcode::Prmt:
      return computes_integer(instruction);
    case Opcode::FAdd: case Opcode::FSub: case Opcode::FMul: case Opcode::Fma: case Opcode::FAbs:
    case Opcode::FNeg: case Opcode::FMin: case Opcode::FMax: case Opcode::Copysign: case Opcode::FDiv:
    case Opcode::Rcp: case Opcode::Sqrt: case Opcode::Rsqrt:
      return computes_float(instruction);
    case Opcode::Setp: case Opcode::Selp: case Opcode::Mov: case Opcode::Pack: case Opcode::Unpack:
      return true;
    // clang-format on
    case Opcode::Cvt: return computes_conversion(instruction);
    default: return false;
  }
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

Treatment treatment_of(const Instruction& instruction) {
  if (computes(instruction)) return Treatment::Compute;
  if (ir::needs_whole_warp(instruction.opcode) && ir::info(instruction.opcode).unit != ir::Unit::Sync)
    return Treatment::Collective;
  if (ir::uses_mbarrier(instruction.opcode)) return Treatment::Handler;
  switch (instruction.opcode) {
    case Opcode::ReadSpecial: {
      const auto special = static_cast<ir::Special>(instruction.sources[0].index);
      const bool is_at_hand = special <= ir::Special::LaneId ||
                              (special >= ir::Special::LaneMaskEq && special <= ir::Special::LaneMaskGt);
      return is_at_hand ? Treatment::Special : Treatment::Handler;
    }
    case Opcode::Load:
    case Opcode::Store: {
      const bool is_local =
          instruction.space == ir::Space::Local || instruction.space == ir::Space::CallParam;
      return is_local || instruction.has(Modifier::ClusterWindow) || exec::needs_order(instruction)
                 ? Treatment::Handler
                 : Treatment::Access;
    }
    case Opcode::Activemask:
    case Opcode::WarpSync:
    case Opcode::Shfl:
    case Opcode::Vote:
    case Opcode::Match:
    case Opcode::Redux:
    case Opcode::Elect: return Treatment::Collective;
    case Opcode::Branch:
    case Opcode::Exit: return Treatment::Jump;
    case Opcode::Barrier: {
      const ir::Operand& number = instruction.sources[0];
      const bool is_fixed = number.is(Kind::Immediate) && number.value < exec::Block::kBarriers &&
                            instruction.sources[1].is(Kind::Immediate);
      return is_fixed && !instruction.is_guarded() ? Treatment::Barrier : Treatment::Leave;
    }
    case Opcode::Alloca:
    case Opcode::StackRestore: return Treatment::Leave;
    default: break;
  }
  if (exec::has_no_effect(instruction.opcode)) return Treatment::Skip;
  const ir::Unit unit = ir::info(instruction.opcode).unit;
  return unit == ir::Unit::Control || unit == ir::Unit::Sync ? Treatment::Leave : Treatment::Handler;
}

bool has_side_effect(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  if (ir::uses_mbarrier(opcode)) return opcode != Opcode::MbarrierTest;
  return ir::info(opcode).unit == ir::Unit::Memory && opcode != Opcode::Load && opcode != Opcode::Tex &&
         opcode != Opcode::LoadMatrix && opcode != Opcode::FragmentLoad;
}

Type float_input_of(const Instruction& instruction) {
  if (instruction.opcode == Opcode::Cvt)
    return instruction.second_type == Type::F32 && !keeps_nan(instruction) ? Type::F32 : Type::None;
  if (instruction.opcode == Opcode::Setp) return instruction.type == Type::F32 ? Type::F32 : Type::None;
  return float_result_of(instruction);
}

Type float_result_of(const Instruction& instruction) {
  const ir::Unit unit = ir::info(instruction.opcode).unit;
  const bool is_arithmetic =
      unit == ir::Unit::Float || unit == ir::Unit::Special || unit == ir::Unit::Convert;
  return is_arithmetic && !keeps_nan(instruction) && instruction.type == Type::F32 && computes(instruction)
             ? Type::F32
             : Type::None;
}

}  // namespace softwarp::jit
