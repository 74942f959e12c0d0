// Modifiers and operations, and the check of a spelling against the opcode table.
#pragma once

#include <bitset>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "sim/ir/matrix.h"
#include "sim/ir/target.h"
#include "sim/ir/traits.h"
#include "sim/ir/types.h"

namespace softwarp::ir {

enum class Modifier : uint8_t {
#define MODIFIER(name, spelling) name,
#include "sim/ir/table/modifiers.inc"
#undef MODIFIER
  Count,
};

// The text of a row of the opcode table.
struct OpcodeInfo {
  std::string_view name, operands, forms;
};
const OpcodeInfo& info(Opcode opcode);
std::span<const OpcodeInfo> all_opcodes();
std::string_view spelling_of(Modifier modifier);

class Modifiers {
 public:
  Modifiers() = default;
  Modifiers(std::initializer_list<Modifier> list) {
    for (const Modifier modifier : list) set(modifier);
  }
  bool has(Modifier modifier) const { return bits_[static_cast<size_t>(modifier)]; }
  void set(Modifier modifier, bool on = true) { bits_[static_cast<size_t>(modifier)] = on; }
  bool operator==(const Modifiers&) const = default;

 private:
  std::bitset<static_cast<size_t>(Modifier::Count)> bits_;
};

// What an instruction does, apart from its operands.
struct Operation {
  Opcode opcode = Opcode::Invalid;
  Type type = Type::None;
  Type second_type = Type::None;
  Space space = Space::Generic;
  uint8_t vector = 1;
  Modifiers modifiers = {};
  Type third_type = Type::None;
  MatrixForm matrix = {};

  template <class... More>
  bool has(Modifier modifier, More... or_one_of) const {
    return (modifiers.has(modifier) || ... || modifiers.has(or_one_of));
  }
  bool operator==(const Operation&) const = default;
};

struct Spelled {
  Operation operation;
  Features needs;
};

// Reads a spelling such as "ld.global.v2.f32". Nothing if no row of the table allows it.
std::optional<Spelled> operation_spelled(std::string_view spelling);
bool is_mnemonic(std::string_view word);

}  // namespace softwarp::ir
