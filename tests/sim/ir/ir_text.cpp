#include "tests/sim/ir/ir_text.h"

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "sim/ir/printer.h"
#include "support/text.h"

namespace softwarp::test {
namespace {

// The first of `count` values of an enumeration that has this name.
template <class Enum, class Name>
std::optional<Enum> named(std::string_view word, size_t count, Name name) {
  for (size_t i = 0; i < count; ++i) {
    if (name(static_cast<Enum>(i)) == word) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

template <class T>
T known(const std::optional<T>& value, std::string_view word) {
  if (!value) throw std::invalid_argument(text("cannot read '{}' as IR", word));
  return *value;
}

ir::Operation read_operation(std::string_view spelling) {
  const std::vector<std::string_view> words = split(spelling, '.');
  ir::Operation operation{known(
      named<ir::Opcode>(words[0], ir::kOpcodeCount, [](auto each) { return info(each).name; }), spelling)};
  std::vector<ir::Type*> types = {&operation.third_type, &operation.second_type, &operation.type};
  for (const std::string_view word : words | std::views::drop(1)) {
    if (const auto type = ir::type_named(word)) {
      *types.back() = *type;
      types.pop_back();
    } else if (word == "v2" || word == "v4") {
      operation.vector = word[1] - '0';
    } else if (const auto space = named<ir::Space>(word, 7, [](auto each) { return name_of(each); })) {
      operation.space = *space;
    } else {
      operation.modifiers.set(
          known(named<ir::Modifier>(word, static_cast<size_t>(ir::Modifier::Count), ir::spelling_of), word));
    }
  }
  return operation;
}

ir::Operand read_operand(ir::Function& function, std::string_view word) {
  const bool is_negated = word.starts_with('!');
  const std::vector<std::string_view> parts = split(word.substr(is_negated ? 1 : 0), ':');
  const std::string_view name = parts[0];
  const ir::Type type = parts.size() > 1 ? known(ir::type_named(parts[1]), word) : ir::Type::None;
  if (name == "_") return ir::Operand::sink(type);
  if (name[0] == 'L') return ir::Operand::label(known(parse_integer(name.substr(1)), word));
  if (name[0] != '%') return ir::Operand::immediate(known(parse_integer(name), word), type);
  if (const auto special =
          named<ir::Special>(name.substr(1), ir::kSpecials.size(), [](auto each) { return info(each).name; }))
    return ir::Operand::special(*special, type);

  ir::Operand reg = ir::Operand::reg(known(parse_integer(name.substr(2)), word), type);
  reg.negated = is_negated;
  function.registers.resize(std::max<size_t>(function.registers.size(), reg.index + 1));
  function.registers[reg.index] =
      known(named<ir::RegisterClass>(name.substr(1, 1), 3,
                                     [](auto each) { return std::string(1, letter_of(each)); }),
            word);
  return reg;
}

}  // namespace

ir::Function read_ir(std::string_view text) {
  ir::Function function;
  for (const std::string_view line : split(trim(text), '\n')) {
    ir::Instruction instruction;
    std::vector<ir::Operand>* operands = nullptr;
    for (const std::string_view word : split(trim(line), ' ')) {
      if (word.ends_with(':')) continue;  // a label is its line's number
      if (word == "~") {
        instruction.implicit = true;
      } else if (word[0] == '@') {
        instruction.guard = read_operand(function, word.substr(1)).as(ir::Type::Pred);
      } else if (!operands) {
        static_cast<ir::Operation&>(instruction) = read_operation(word);
        operands = &instruction.dests;
      } else if (word == "=") {
        operands = &instruction.sources;
      } else if (word[0] == '+' || word[0] == '-') {
        instruction.offset = known(parse_integer(word), word);
      } else {
        operands->push_back(read_operand(function, word));
      }
    }
    function.code.push_back(instruction);
  }
  return function;
}

}  // namespace softwarp::test
