#include "sim/ir/printer.h"

#include <set>

#include "support/text.h"

namespace softwarp::ir {
namespace {

std::string print_value(const Function& function, const Operand& operand) {
  switch (operand.kind) {
    case Operand::Kind::None: return "_";
    case Operand::Kind::Immediate:
      return operand.value < 4096 ? std::to_string(operand.value) : text("{:#x}", operand.value);
    case Operand::Kind::Special: return text("%{}", info(static_cast<Special>(operand.index)).name);
    case Operand::Kind::Symbol: return text("${}+{}", operand.index, operand.value);
    case Operand::Kind::Label: return text("L{}", operand.index);
    case Operand::Kind::Register: break;
  }
  // The verifier prints broken instructions too.
  const bool exists = operand.index < function.registers.size();
  return text("%{}{}", exists ? letter_of(function.registers[operand.index]) : '?', operand.index);
}

std::string print_operands(const Function& function, const std::vector<Operand>& operands) {
  std::string result;
  for (const Operand& operand : operands) {
    result += text(" {}{}", operand.negated ? "!" : "", print_value(function, operand));
    if (operand.type != Type::None) result += text(":{}", name_of(operand.type));
  }
  return result;
}

std::string print_operation(const Operation& operation) {
  std::string result(info(operation.opcode).name);
  if (has(operation.opcode, Trait::MatrixShape))
    result += text(".m{}n{}k{}", operation.matrix.m, operation.matrix.n, operation.matrix.k);
  if (operation.space != Space::Generic) result += text(".{}", name_of(operation.space));
  for (size_t i = 0; i < static_cast<size_t>(Modifier::Count); ++i) {
    if (const auto modifier = static_cast<Modifier>(i); operation.has(modifier))
      result += text(".{}", spelling_of(modifier));
  }
  if (operation.vector != 1) result += text(".v{}", operation.vector);
  for (const Type type : {operation.type, operation.second_type, operation.third_type}) {
    if (type != Type::None) result += text(".{}", name_of(type));
  }
  return result;
}

}  // namespace

std::string_view name_of(Space space) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"generic", "global", "const", "shared", "local", "param::entry", "param::func"});
  return kNames.at(static_cast<size_t>(space));
}

char letter_of(RegisterClass register_class) {
  if (register_class == RegisterClass::Predicate) return 'p';
  return register_class == RegisterClass::Wide ? 'd' : 'r';
}

std::string print(const Function& function, const Instruction& instruction) {
  std::string line = instruction.implicit ? "~ " : "";
  if (instruction.is_guarded())
    line += text("@{}{} ", instruction.guard.negated ? "!" : "", print_value(function, instruction.guard));
  line += print_operation(instruction) + print_operands(function, instruction.dests);
  if (!instruction.sources.empty()) line += " =" + print_operands(function, instruction.sources);
  return instruction.offset == 0 ? line : text("{} {:+}", line, instruction.offset);
}

std::string print(const Function& function) {
  std::set<uint32_t> targets;
  for (const Instruction& instruction : function.code) {
    for (const Operand& source : instruction.sources) {
      if (source.is(Operand::Kind::Label)) targets.insert(source.index);
    }
  }
  std::string lines;
  for (uint32_t i = 0; i < function.code.size(); ++i)
    lines += (targets.contains(i) ? text("L{}: ", i) : "") + print(function, function.code[i]) + "\n";
  return lines;
}

}  // namespace softwarp::ir
