// The moves between a scalar and a vector of its parts: PTX ISA 9.7.9.4.
#include <bit>

#include "frontend/ptx/lower/instruction.h"

namespace softwarp::ptx {

using ir::Instruction;
using ir::Opcode;
using ir::Operand;
using ir::Type;

unsigned InstructionLowering::parts_of(const Expression& expression) {
  if (expression.kind == Expression::Kind::Braces) return expression.items.size();
  return expression.kind == Expression::Kind::Name ? scopes_.find(expression.text).value_or(Entity{}).parts
                                                   : 1;
}

bool InstructionLowering::lower_packing(const Instruction& mov, std::span<const Expression> operands) {
  if (mov.vector != 1 || operands.size() != 2) return false;
  const unsigned size = ir::size_of(mov.type);
  const unsigned whole = size == 16 ? 2 : 1;  // a 128-bit register is a pair already
  const bool unpacks = parts_of(operands[0]) > whole;
  const unsigned parts = parts_of(operands[unpacks ? 0 : 1]);
  if (parts <= whole) return false;
  require((parts == 2 || parts == 4) && size >= parts);
  if (size == 16) {
    lower_packing_of_words(mov, operands, unpacks);
    return true;
  }
  const Type part = ir::integer_type(size / parts, false);
  const auto type = static_cast<Type>(static_cast<int>(Type::B8) + std::countr_zero(size));
  append({{unpacks ? Opcode::Unpack : Opcode::Pack, type},
          mov.guard,
          vector_operand(operands[0], unpacks ? part : type, unpacks ? parts : 1, true),
          vector_operand(operands[1], unpacks ? type : part, unpacks ? 1 : parts, false)},
         false);
  return true;
}

// Each half of the 128 bits is done by itself.
void InstructionLowering::lower_packing_of_words(Instruction mov, std::span<const Expression> operands,
                                                 bool unpacks) {
  const std::vector<Operand> words = vector_operand(operands[unpacks ? 0 : 1], Type::U32, 4, unpacks);
  const std::vector<Operand> halves = vector_operand(operands[unpacks ? 1 : 0], Type::B64, 2, !unpacks);
  mov.opcode = unpacks ? Opcode::Unpack : Opcode::Pack;
  mov.type = Type::B64;
  for (size_t half = 0; half < 2; ++half) {
    const std::vector<Operand> pair = {words[2 * half], words[(2 * half) + 1]};
    const std::vector<Operand> whole = {halves[half]};
    mov.dests = unpacks ? pair : whole;
    mov.sources = unpacks ? whole : pair;
    append(mov, half == 1);
  }
}

}  // namespace softwarp::ptx
