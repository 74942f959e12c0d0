// What PTX adds to IEEE arithmetic: the bits of NaNs, .ftz, .sat, and the rules of min and max.
// All of it is free of branches, so that it vectorises.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <tuple>

#include "sim/ir/opcode.h"

namespace softwarp::semantics {

// 0x7fffffff is PTX's canonical NaN; the double is CUDART_NAN of math_constants.h.
template <class T>
constexpr T canonical_nan() {
  if constexpr (sizeof(T) == 4) {
    return std::bit_cast<float>(0x7fffffffU);
  } else {
    return std::bit_cast<double>(0xfff8000000000000ULL);
  }
}

// Single-precision arithmetic has only one NaN.
template <class T>
T canonical(T value) {
  return std::isnan(value) ? canonical_nan<T>() : value;
}

inline double quieted(double nan) {
  return std::bit_cast<double>(std::bit_cast<uint64_t>(nan) | uint64_t{1} << 51);
}

// Double-precision arithmetic passes an operand's NaN on, quieted, and makes the canonical one itself. So
// does x86. Which of two NaNs it takes depends on how the compiler orders them, so it is shown only the
// first.
template <class Arithmetic, class... Doubles>
double passing_nans(Arithmetic arithmetic, Doubles... operands) {
  double last = 0;
  return std::apply(arithmetic, std::array{(last = std::isnan(last) ? last : operands)...});
}

// What an operation on one operand gives, given its result for a number.
template <class T>
T unless_nan(T operand, T result) {
  if constexpr (sizeof(T) == 4) {
    return canonical(result);
  } else {
    return std::isnan(operand) ? quieted(operand) : result;
  }
}

template <class T>
T flush_subnormal(T value, T least_normal = std::numeric_limits<T>::min()) {
  return std::abs(value) < least_normal ? std::copysign(T{0}, value) : value;
}

// A card's .ftz rounds as if exponents had no lower limit, and flushes after that. So a result that reaches
// the least normal number only on the subnormals' coarser grid becomes zero too. `doubled` is the same
// operation scaled by 2, which is rounded on the finer grid.
inline float flush_result(float result, float doubled) {
  constexpr float kLeastNormal = std::numeric_limits<float>::min();
  const bool is_small = std::abs(result) <= kLeastNormal;
  const bool stays_below = std::abs(doubled) < 2 * kLeastNormal;
  return (is_small & stays_below) ? std::copysign(0.0F, result) : result;
}

// NaN becomes +0.
template <class T>
T saturate_to_unit(T value) {
  const T positive = value > 0 ? value : T{0};
  return positive < 1 ? positive : T{1};
}

template <class T>
T relu(T value) {
  return value <= 0 ? T{0} : value;
}

// A NaN loses against a number, and -0 is less than +0.
template <bool kMaximum, class T>
T extreme(T a, T b) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  const Bits x = std::bit_cast<Bits>(a);
  const Bits y = std::bit_cast<Bits>(b);
  const T if_equal = std::bit_cast<T>(kMaximum ? x & y : x | y);
  const T if_different = ((kMaximum ? a > b : a < b) | std::isnan(b)) ? a : b;
  return a == b ? if_equal : if_different;
}

// min or max with .NaN and .xorsign.abs.
template <class T>
T extreme_with_modifiers(const ir::Operation& operation, T a, T b) {
  if (operation.has(ir::Modifier::NaN) && (std::isnan(a) || std::isnan(b))) return canonical_nan<T>();
  const auto choose = operation.opcode == ir::Opcode::FMax ? extreme<true, T> : extreme<false, T>;
  if (!operation.has(ir::Modifier::XorSign)) return choose(a, b);
  const T magnitude = choose(std::abs(a), std::abs(b));
  return std::signbit(a) == std::signbit(b) ? magnitude : -magnitude;
}

}  // namespace softwarp::semantics
