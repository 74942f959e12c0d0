// What sm_100 added to single precision, in terms of the older instructions: pairs (PTX ISA 9.7.3), halves
// among the inputs (9.7.5), and a third input to min and max.
#include <utility>

#include "frontend/ptx/lower/instruction.h"

namespace softwarp::ptx {

using ir::Instruction;
using ir::Opcode;
using ir::Operand;
using ir::Type;

bool InstructionLowering::lower_to_single_floats(const Instruction& instruction,
                                                 const InstructionSyntax& syntax) {
  const std::span<const Expression> operands = syntax.operands;
  if (is_one_of(instruction.opcode, {Opcode::FMin, Opcode::FMax}) && operands.size() == 4) {
    lower_extreme_of_three(instruction, syntax);
    return true;
  }
  if (!is_one_of(instruction.opcode, {Opcode::FloatPair, Opcode::FloatOfHalves})) return false;

  Instruction single = instruction;
  single.opcode = syntax.spelling.starts_with("add")   ? Opcode::FAdd
                  : syntax.spelling.starts_with("sub") ? Opcode::FSub
                  : syntax.spelling.starts_with("mul") ? Opcode::FMul
                                                       : Opcode::Fma;
  single.type = Type::F32;
  single.second_type = Type::None;
  require(operands.size() == (single.opcode == Opcode::Fma ? 4 : 3));
  if (instruction.opcode == Opcode::FloatPair) {
    lower_pair(single, operands);
    return true;
  }
  single.dests = {operand(operands[0], Type::F32, true)};
  for (const Expression& half : operands.subspan(1, operands.size() - 2)) {
    single.sources.push_back(compute({Opcode::Cvt, Type::F32, instruction.second_type},
                                     {operand(half, instruction.second_type, false)}, Type::F32));
  }
  single.sources.push_back(operand(operands.back(), Type::F32, false));
  append(single, false);
  return true;
}

// A card of compute capability 12 has no instruction for pairs either, so both halves count.
void InstructionLowering::lower_pair(Instruction single, std::span<const Expression> operands) {
  const Operand guard = std::exchange(single.guard, {});
  std::array halves = {single, single};
  for (const Expression& pair : operands.subspan(1)) {
    const std::vector<Operand> parts = {function_.new_register(Type::U32), function_.new_register(Type::U32)};
    append({{Opcode::Unpack, Type::B64}, {}, parts, {operand(pair, Type::B64, false)}}, true);
    for (size_t i = 0; i < 2; ++i) halves[i].sources.push_back(parts[i].as(Type::F32));
  }
  std::vector<Operand> results;
  for (Instruction& half : halves) {
    half.dests = {function_.new_register(Type::F32)};
    results.push_back(append(half, false).dests[0].as(Type::U32));
  }
  append({{Opcode::Pack, Type::B64}, guard, {operand(operands[0], Type::B64, true)}, results}, true);
}

void InstructionLowering::lower_extreme_of_three(Instruction extreme, const InstructionSyntax& syntax) {
  require(extreme.type == Type::F32 && !extreme.has(ir::Modifier::XorSign));
  require(target_.has(ir::Feature::MixedFloat), "a third input needs sm_100");
  const auto input = [&](size_t index) {
    const Operand value = operand(syntax.operands[index], Type::F32, false);
    return syntax.spelling.find(".abs") == std::string::npos
               ? value
               : compute({Opcode::FAbs, Type::F32}, {value}, Type::F32);
  };
  extreme.sources = {compute(extreme, {input(1), input(2)}, Type::F32), input(3)};
  extreme.dests = {operand(syntax.operands[0], Type::F32, true)};
  append(std::move(extreme), false);
}

}  // namespace softwarp::ptx
