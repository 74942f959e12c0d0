// The value that an atomic leaves in memory: PTX ISA 9.7.13.5.
#pragma once

#include <functional>

#include "sim/semantics/arithmetic/float_rules.h"
#include "sim/semantics/arithmetic/half_formats.h"
#include "sim/semantics/lane_types.h"

namespace softwarp::semantics {

template <class Format>
uint32_t combine_halves(const ir::Operation& atom, uint32_t old, uint32_t operand) {
  const double a = Format::widen(old);
  const double b = Format::widen(operand);
  if (atom.has(Modifier::Add)) return Format::narrow(a + b);
  return Format::narrow(atom.has(Modifier::Max) ? extreme<true>(a, b) : extreme<false>(a, b));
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
    return static_cast<Bits>(combine(atom, old, operand) |
                             combine(atom, uint32_t{old} >> 16, uint32_t{operand} >> 16) << 16);
  }
}

template <class Bits>
Bits combine(const ir::Operation& atom, Bits old, Bits b, Bits c, bool in_global) {
  if (ir::is_float(atom.type)) return combine_floats(atom, old, b, in_global);
  if (atom.has(Modifier::Add)) return old + b;
  if (atom.has(Modifier::Cas)) return old == b ? c : old;
  if (atom.has(Modifier::Exch)) return b;
  if (atom.has(Modifier::And)) return old & b;
  if (atom.has(Modifier::Or)) return old | b;
  if (atom.has(Modifier::Xor)) return old ^ b;
  if (atom.has(Modifier::Inc)) return old >= b ? 0 : old + 1;
  if (atom.has(Modifier::Dec)) return old == 0 || old > b ? b : old - 1;
  using Signed = std::make_signed_t<Bits>;
  const bool less = ir::is_signed(atom.type) ? static_cast<Signed>(old) < static_cast<Signed>(b) : old < b;
  return less == atom.has(Modifier::Min) ? old : b;
}

}  // namespace softwarp::semantics
