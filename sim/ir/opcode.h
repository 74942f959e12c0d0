// Opcodes and modifiers, and the check of a spelling against the opcode table.
#pragma once

#include <bitset>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "sim/ir/matrix.h"
#include "sim/ir/types.h"

namespace softwarp::ir {

enum class Opcode : uint8_t {
#define OPCODE(name, unit, operands, forms) name,
#include "sim/ir/table/opcodes.inc"
#undef OPCODE
};

enum class Modifier : uint8_t {
#define MODIFIER(name, spelling) name,
#include "sim/ir/table/modifiers.inc"
#undef MODIFIER
  Count,
};

enum class Unit : uint8_t { Integer, Float, Special, Convert, Tensor, Memory, Sync, Control };

struct OpcodeInfo {
  Unit unit;
  std::string_view operands;
  std::string_view forms;
};
const OpcodeInfo& info(Opcode opcode);
std::span<const OpcodeInfo> all_opcodes();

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

// Each lane of the warp must take part.
inline bool needs_whole_warp(Opcode opcode) {
  return (opcode >= Opcode::Mma && opcode <= Opcode::MoveMatrix) || opcode == Opcode::WgmmaCommit ||
         opcode == Opcode::WgmmaWait;
}

// Its last source is a mask of the lanes that take part.
inline bool is_collective(Opcode opcode) { return opcode >= Opcode::WarpSync && opcode <= Opcode::Elect; }

// Its first source is an mbarrier's address.
inline bool uses_mbarrier(Opcode opcode) {
  return opcode == Opcode::CopyArrive || (opcode >= Opcode::MbarrierInit && opcode <= Opcode::MbarrierTest);
}

struct Spelled {
  Operation operation;
  Target needs;
};

// Reads a spelling such as "ld.global.v2.f32". Nothing if no row of the table allows it.
std::optional<Spelled> operation_spelled(std::string_view spelling);
bool is_mnemonic(std::string_view word);

}  // namespace softwarp::ir
