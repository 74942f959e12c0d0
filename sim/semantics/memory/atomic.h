// The value that an atomic leaves in memory: PTX ISA 9.7.13.5.
#pragma once

#include <functional>

#include "sim/semantics/arithmetic/float_rules.h"
#include "sim/semantics/arithmetic/half_formats.h"
#include "sim/semantics/lane_types.h"

namespace softwarp::semantics {

// Two halves at once. A float has enough digits that rounding their sum twice changes nothing.
template <class Format>
struct AddHalves {
  template <class Bits>
  Bits operator()(Bits old, Bits b, Bits) const {
    const auto sum = [&](unsigned shift) -> uint32_t {
      return rounded_to<Format>(float_of<Format>(uint32_t{old} >> shift) +
                                float_of<Format>(uint32_t{b} >> shift));
    };
    return sum(0) | sum(16) << 16;
  }
};

template <class Format>
uint32_t combine_halves(const ir::Operation& atom, uint32_t old, uint32_t operand) {
  if (atom.has(Modifier::Add)) return AddHalves<Format>{}(old, operand, operand);
  const auto chosen = [&](unsigned shift) -> uint32_t {
    const double a = Format::widen(old >> shift);
    const double b = Format::widen(operand >> shift);
    return Format::narrow(atom.has(Modifier::Max) ? extreme<true>(a, b) : extreme<false>(a, b));
  };
  return chosen(0) | chosen(16) << 16;
}

template <class Bits>
Bits combine_floats(const ir::Operation& atom, Bits old, Bits operand, bool in_global) {
  if constexpr (sizeof(Bits) == 8) {
    return std::bit_cast<Bits>(
        passing_nans(std::plus{}, std::bit_cast<double>(old), std::bit_cast<double>(operand)));
  } else {
    if constexpr (sizeof(Bits) == 4) {
      if (atom.type == Type::F32) {
        const auto flushed = [&](float x) {
          return in_global && !atom.has(Modifier::NoFtz) ? flush_subnormal(x) : x;
        };
        return std::bit_cast<Bits>(
            canonical(flushed(flushed(std::bit_cast<float>(old)) + flushed(std::bit_cast<float>(operand)))));
      }
    }
    const auto combine =
        atom.type == Type::F16 || atom.type == Type::F16x2 ? combine_halves<Half> : combine_halves<BFloat>;
    return static_cast<Bits>(combine(atom, old, operand));
  }
}

struct AddIntegers {
  template <class Bits>
  Bits operator()(Bits old, Bits b, Bits) const {
    return old + b;
  }
};

// Calls `use` with the operation as a function of the old value and the two operands.
template <class Bits>
auto with_integer_rule(const ir::Operation& atom, auto use) {
  using Signed = std::make_signed_t<Bits>;
  if (atom.has(Modifier::Add)) return use(AddIntegers{});
  if (atom.has(Modifier::Cas))
    return use([](Bits old, Bits b, Bits c) -> Bits { return old == b ? c : old; });
  if (atom.has(Modifier::Exch)) return use([](Bits, Bits b, Bits) -> Bits { return b; });
  if (atom.has(Modifier::And)) return use([](Bits old, Bits b, Bits) -> Bits { return old & b; });
  if (atom.has(Modifier::Or)) return use([](Bits old, Bits b, Bits) -> Bits { return old | b; });
  if (atom.has(Modifier::Xor)) return use([](Bits old, Bits b, Bits) -> Bits { return old ^ b; });
  if (atom.has(Modifier::Inc))
    return use([](Bits old, Bits b, Bits) -> Bits { return old >= b ? 0 : old + 1; });
  if (atom.has(Modifier::Dec))
    return use([](Bits old, Bits b, Bits) -> Bits { return old == 0 || old > b ? b : old - 1; });
  const auto extreme_of = [&]<class T>() {
    return atom.has(Modifier::Min) ? use([](T old, T b, T) -> Bits { return std::min(old, b); })
                                   : use([](T old, T b, T) -> Bits { return std::max(old, b); });
  };
  return ir::is_signed(atom.type) ? extreme_of.template operator()<Signed>()
                                  : extreme_of.template operator()<Bits>();
}

template <class Bits>
Bits combine(const ir::Operation& atom, Bits old, Bits b, Bits c, bool in_global) {
  if (ir::is_float(atom.type)) return combine_floats(atom, old, b, in_global);
  return with_integer_rule<Bits>(atom, [&](auto rule) -> Bits { return rule(old, b, c); });
}

}  // namespace softwarp::semantics
