// The functions behind the .approx instructions. Power series in double precision are well inside the
// manual's error bounds, vectorise, and give the same bits on every host, which the C library would not.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

namespace softwarp::semantics::approximate {

// The sum of coefficient(k) * x^k for k < kTerms.
template <size_t kTerms, class Coefficient>
double power_series(double x, Coefficient /*coefficient*/) {
  constexpr auto kCoefficients = [] {
    std::array<double, kTerms> table{};
    for (size_t k = 0; k < kTerms; ++k) table[k] = Coefficient{}(static_cast<int>(k));
    return table;
  }();
  double sum = kCoefficients[kTerms - 1];
#pragma GCC unroll 16
  for (size_t k = kTerms - 1; k > 0; --k) sum = (sum * x) + kCoefficients[k - 1];
  return sum;
}

constexpr double factorial(int n) { return n <= 1 ? 1 : n * factorial(n - 1); }

// Adding this rounds a small double to an integer, which then stands in the sum's low bits.
constexpr double kRoundingShift = 0x1.8p52;

inline double exp2(double x) {
  constexpr double kBeyondFloat = 200;
  const double limited = std::clamp(x, -kBeyondFloat, kBeyondFloat);
  const double shifted = limited + kRoundingShift;
  const double fraction = limited - (shifted - kRoundingShift);
  const double scale = std::bit_cast<double>((std::bit_cast<uint64_t>(shifted) + 1023) << 52);
  return scale * power_series<9>(fraction * std::numbers::ln2, [](int k) { return 1 / factorial(k); });
}

inline double log2(double x) {
  // x = m * 2^e with m between sqrt(1/2) and sqrt(2), and ln m = 2 atanh((m - 1) / (m + 1)).
  constexpr auto kOne = std::bit_cast<uint64_t>(1.0);
  const auto bits = std::bit_cast<uint64_t>(x);
  const uint64_t biased_exponent = (bits + kOne - std::bit_cast<uint64_t>(std::numbers::sqrt2 / 2)) >> 52;
  const double m = std::bit_cast<double>(bits + kOne - (biased_exponent << 52));
  const double e = std::bit_cast<double>(std::bit_cast<uint64_t>(kRoundingShift) + biased_exponent) -
                   (kRoundingShift + 1023);
  const double t = (m - 1) / (m + 1);
  const double finite =
      e + (2 * std::numbers::log2e * t * power_series<6>(t * t, [](int k) { return 1.0 / ((2 * k) + 1); }));
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const double not_positive = x == 0 ? -kInfinity : std::numeric_limits<double>::quiet_NaN();
  const double positive = x == kInfinity ? x : finite;
  return x > 0 ? positive : not_positive;
}

// sin(pi * half_turns)
inline double sin_pi(double half_turns) {
  const double shifted = half_turns + kRoundingShift;
  const double angle = (half_turns - (shifted - kRoundingShift)) * std::numbers::pi;
  const double value =
      angle * power_series<7>(-angle * angle, [](int k) { return 1 / factorial((2 * k) + 1); });
  return std::bit_cast<double>(std::bit_cast<uint64_t>(value) ^ (std::bit_cast<uint64_t>(shifted) << 63));
}

// A card takes the largest floats for whole turns. Infinity gives NaN.
inline double half_turns_in(double angle) {
  return std::abs(angle) < 0x1p50 ? angle * std::numbers::inv_pi : angle * 0;
}

inline double sin(double x) { return sin_pi(half_turns_in(x)); }
inline double cos(double x) { return sin_pi(0.5 - half_turns_in(x)); }

inline double tanh(double x) {
  const double power = exp2(2 * std::numbers::log2e * x);
  return std::abs(x) < 0x1p-12 ? x : (power - 1) / (power + 1);
}

}  // namespace softwarp::semantics::approximate
