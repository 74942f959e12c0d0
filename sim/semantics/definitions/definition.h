// An arithmetic instruction is defined once, for both engines. Its DEFINITION picks a lambda by the
// instruction's types and modifiers, and hands that to the engine. The lambda's parameters and result say how
// to read and write the operands.
//
//   engine.on_lanes(lambda)   takes `Of<T>`s, and becomes vector code in both engines
//   engine.rarely(lambda)     the same, but the interpreter has no copies for each vector unit
//   engine.on_flags<N>(logic) for N predicates
//   engine.per_lane(lambda)   takes the instruction and plain numbers, so it may branch; compiled code calls
//   it
//
// A source whose NaN's bits matter is taken as an integer. Several results are a tuple.
#pragma once

#include "sim/semantics/lane_types.h"

namespace softwarp::semantics {

template <Opcode>
struct OpcodeTag {};

// It gives null for a form that it lacks. A row of the opcode table with the trait Defined and without one
// fails the build.
#define DEFINITION(opcode)                                                                          \
  template <template <class> class Of, class Engine>                                                \
  Engine::Result define(OpcodeTag<Opcode::opcode>, [[maybe_unused]] const Instruction& instruction, \
                        const Engine& engine)

// Null unless the instruction has a definition and one of these units.
template <template <class> class Of, ir::Unit... kUnits, class Engine>
Engine::Result apply_definition(const Instruction& instruction, const Engine& engine) {
  static constexpr auto kDefinitions = []<size_t... kRow>(std::index_sequence<kRow...>) {
    using Define = Engine::Result (*)(const Instruction&, const Engine&);
    const auto of = []<Opcode kOpcode>(OpcodeTag<kOpcode>) -> Define {
      if constexpr (has(kOpcode, ir::Trait::Defined) && ((unit_of(kOpcode) == kUnits) || ...)) {
        return [](const Instruction& own, const Engine& to) {
          return define<Of>(OpcodeTag<kOpcode>{}, own, to);
        };
      }
      return nullptr;
    };
    return std::array{of(OpcodeTag<static_cast<Opcode>(kRow)>{})...};
  }(std::make_index_sequence<ir::kOpcodeCount>{});
  const auto definition = kDefinitions[static_cast<size_t>(instruction.opcode)];
  return definition ? definition(instruction, engine) : nullptr;
}

// Calls select.operator()<T>() with the first of the candidates that has the given size and signedness.
template <class First, class... Others, class Select>
auto with_type(unsigned size, bool is_signed, Select select)
    -> decltype(select.template operator()<First>()) {
  if (sizeof(First) == size && std::is_signed_v<First> == is_signed)
    return select.template operator()<First>();
  if constexpr (sizeof...(Others) != 0) return with_type<Others...>(size, is_signed, select);
  return nullptr;
}

auto with_integer(Type type, auto select) {
  return with_type<int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>(ir::size_of(type),
                                                                            ir::is_signed(type), select);
}

// For operations whose low bits depend only on the inputs' low bits: 16-bit values ride in 32.
auto with_raw_bits(Type type, auto select) {
  return with_type<uint32_t, uint64_t>(std::max(ir::size_of(type), 4U), false, select);
}

auto with_32_or_64_bits(Type type, auto select) {
  return with_type<int32_t, uint32_t, int64_t, uint64_t>(ir::size_of(type), ir::is_signed(type), select);
}

auto with_float(Type type, auto select) {
  return with_type<float, double>(type == Type::F32 || type == Type::F64 ? ir::size_of(type) : 0, true,
                                  select);
}

// Calls select.operator()<true>() or <false>().
auto with_flag(bool flag, auto select) {
  return flag ? select.template operator()<true>() : select.template operator()<false>();
}

}  // namespace softwarp::semantics
