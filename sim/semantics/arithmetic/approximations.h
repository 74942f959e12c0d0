// The functions behind the .approx instructions. Power series are inside the manual's error bounds,
// vectorise, and give the same bits on every host, which the C library would not. All but exp2 take doubles.
#pragma once

#include <array>
#include <limits>
#include <numbers>

#include "sim/semantics/primitives.h"

namespace softwarp::semantics::approximate {

// The sum of coefficient(k) * x^k for k < kTerms.
template <size_t kTerms, class Real, class Coefficient>
Real power_series(Real x, Coefficient /*coefficient*/) {
  constexpr auto kCoefficients = [] {
    std::array<Element<Real>, kTerms> table{};
    for (size_t k = 0; k < kTerms; ++k)
      table[k] = static_cast<Element<Real>>(Coefficient{}(static_cast<int>(k)));
    return table;
  }();
  Real sum = (x * kCoefficients[kTerms - 1]) + kCoefficients[kTerms - 2];
#pragma GCC unroll 16
  for (size_t k = kTerms - 2; k > 0; --k) sum = (sum * x) + kCoefficients[k - 1];
  return sum;
}

constexpr double factorial(int n) { return n <= 1 ? 1 : n * factorial(n - 1); }
constexpr double term_of_exp2(int k) { return k == 0 ? 1 : term_of_exp2(k - 1) * std::numbers::ln2 / k; }

// Adding this rounds a small double to an integer, which then stands in the sum's low bits.
constexpr double kRoundingShift = 0x1.8p52;

// Each expf has one of these, so it stays in single precision.
template <class Real>
Real exp2(Real x) {
  constexpr float kShift = 0x1.8p23F, kBeyond = 152;
  const Real limited = lesser(greater(x, -kBeyond), kBeyond);
  const Real shifted = limited + kShift;
  const Real power = power_series<8>(limited - (shifted - kShift), [](int k) { return term_of_exp2(k); });
  // The scale is split, since it may lie outside the normal numbers. Some hosts take long over an underflow.
  const auto biased = bits_in(shifted) - bits_in(kShift) + 254;
  const Real rest = choose(x < 1 - kBeyond, 0, bits_as<float>((biased - (biased >> 1)) << 23));
  return power * bits_as<float>(biased >> 1 << 23) * rest;
}

template <class Real>
Real log2(Real x) {
  // x = m * 2^e with m between sqrt(1/2) and sqrt(2), and ln m = 2 atanh((m - 1) / (m + 1)).
  constexpr auto kOne = std::bit_cast<uint64_t>(1.0);
  const auto biased_exponent = (bits_in(x) + (kOne - bits_in(std::numbers::sqrt2 / 2))) >> 52;
  const Real m = bits_as<double>(bits_in(x) + kOne - (biased_exponent << 52));
  const Real e = bits_as<double>(biased_exponent + bits_in(kRoundingShift)) - (kRoundingShift + 1023);
  const Real t = (m - 1) / (m + 1);
  const Real finite =
      e + (2 * std::numbers::log2e * t * power_series<6>(t * t, [](int k) { return 1.0 / ((2 * k) + 1); }));
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  return choose(x > 0, choose(x == kInfinity, x, finite),
                choose(x == 0, -kInfinity, std::numeric_limits<double>::quiet_NaN()));
}

// sin(pi * half_turns)
template <class Real>
Real sin_pi(Real half_turns) {
  const Real shifted = half_turns + kRoundingShift;
  const Real angle = (half_turns - (shifted - kRoundingShift)) * std::numbers::pi;
  const Real value =
      angle * power_series<7>(-angle * angle, [](int k) { return 1 / factorial((2 * k) + 1); });
  return bits_as<double>(bits_in(value) ^ (bits_in(shifted) << 63));
}

// A card takes the largest floats for whole turns. Infinity gives NaN.
template <class Real>
Real half_turns_in(Real angle) {
  return angle * choose(magnitude(angle) < 0x1p50, std::numbers::inv_pi, 0);
}

template <class Real>
Real sin(Real x) {
  return sin_pi(half_turns_in(x));
}
template <class Real>
Real cos(Real x) {
  return sin_pi(0.5 - half_turns_in(x));
}

template <class Real>
Real precise_exp2(Real x) {
  constexpr double kBeyondFloat = 200;
  const Real limited = lesser(greater(x, -kBeyondFloat), kBeyondFloat);
  const Real shifted = limited + kRoundingShift;
  return bits_as<double>((bits_in(shifted) + 1023) << 52) *
         power_series<9>(limited - (shifted - kRoundingShift), [](int k) { return term_of_exp2(k); });
}

template <class Real>
Real tanh(Real x) {
  const Real power = precise_exp2(x * (2 * std::numbers::log2e));
  return choose(magnitude(x) < 0x1p-12, x, (power - 1) / (power + 1));
}

}  // namespace softwarp::semantics::approximate
