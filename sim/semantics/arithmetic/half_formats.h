// The 16-bit floating-point formats, converted without branches so that it vectorises.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace softwarp::semantics {

template <int kExponentBits>
struct HalfFormat {
  static constexpr int kFractionBits = 15 - kExponentBits;
  static constexpr int kBias = (1 << (kExponentBits - 1)) - 1;
  static constexpr uint32_t kInfinity = ((1U << kExponentBits) - 1) << kFractionBits;
  static constexpr uint32_t kNan = 0x7fff;
  static constexpr double kLeastNormal = std::bit_cast<double>(uint64_t{1024 - kBias} << 52);

  // Reads the low 16 bits.
  static double widen(uint32_t bits) {
    const uint64_t magnitude = bits & 0x7fff;
    // With the exponent one too high, a subnormal reads as the least normal plus its own value.
    const bool subnormal = magnitude < (1U << kFractionBits);
    const uint64_t rebias =
        magnitude >= kInfinity ? 2047 - ((2 * kBias) + 1) : 1023 - kBias + (subnormal ? 1 : 0);
    const double value = std::bit_cast<double>((magnitude << (52 - kFractionBits)) + (rebias << 52)) -
                         (subnormal ? kLeastNormal : 0);
    return std::bit_cast<double>(std::bit_cast<uint64_t>(value) | uint64_t{bits & 0x8000} << 48);
  }

  // Rounds to nearest, ties to even.
  static uint32_t narrow(double value) {
    constexpr double kOverflow = std::bit_cast<double>(uint64_t{1024 + kBias} << 52);
    const double magnitude = std::min(std::abs(value), kOverflow);
    const uint64_t exponent = std::bit_cast<uint64_t>(std::max(magnitude, kLeastNormal)) >> 52;
    // Adding a power of two whose last place is ours makes the host round, and leaves the result in the low
    // bits.
    const double shifted = magnitude + std::bit_cast<double>((exponent + 52 - kFractionBits) << 52);
    const auto bits = static_cast<uint32_t>(((exponent - (1024 - kBias)) << kFractionBits) +
                                            std::bit_cast<uint64_t>(shifted));
    const auto sign = static_cast<uint32_t>(std::bit_cast<uint64_t>(value) >> 48) & 0x8000;
    return std::isnan(value) ? kNan : bits | sign;
  }
};

using Half = HalfFormat<5>;
using BFloat = HalfFormat<8>;

}  // namespace softwarp::semantics
