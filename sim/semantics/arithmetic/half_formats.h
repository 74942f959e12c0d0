// The 16-bit floating-point formats.
#pragma once

#include <limits>

#include "sim/semantics/primitives.h"

namespace softwarp::semantics {

template <int kExponentBits>
struct HalfFormat {
  static constexpr int kFractionBits = 15 - kExponentBits;
  static constexpr int kBias = (1 << (kExponentBits - 1)) - 1;
  static constexpr uint32_t kInfinity = ((1U << kExponentBits) - 1) << kFractionBits;
  static constexpr uint32_t kNan = 0x7fff;
  static constexpr double kLeastNormal = std::bit_cast<double>(uint64_t{1024 - kBias} << 52);

  // A format with a wider exponent than ours.
  template <class Real>
  struct Host {
    using Bits = decltype(bits_in(Real{}));
    static constexpr int kFraction = std::numeric_limits<Real>::digits - 1;
    static constexpr Bits kRebias = std::numeric_limits<Real>::max_exponent - 1 - kBias;
    static constexpr int kSignShift = (8 * sizeof(Real)) - 16;
    static constexpr auto kLeast = static_cast<Real>(kLeastNormal);
  };

  // Reads the low 16 bits.
  template <class Real = double, class Value>
  static auto widen(Value value) {
    using Bits = Host<Real>::Bits;
    constexpr Bits kRebias = Host<Real>::kRebias;
    const auto bits = as<Bits>(value);
    const auto unsigned_bits = bits & 0x7fff;
    // With the exponent one too high, a subnormal reads as the least normal plus its own value.
    const auto is_subnormal = unsigned_bits < (1U << kFractionBits);
    const auto rebias =
        choose(unsigned_bits >= kInfinity, 2 * kRebias, choose(is_subnormal, kRebias + 1, kRebias));
    const auto result = bits_as<Real>((unsigned_bits << (Host<Real>::kFraction - kFractionBits)) +
                                      (rebias << Host<Real>::kFraction)) -
                        choose(is_subnormal, Host<Real>::kLeast, 0);
    return bits_as<Real>(bits_in(result) | (bits & 0x8000) << Host<Real>::kSignShift);
  }

  // Rounds to nearest, ties to even.
  template <class Value>
  static auto narrow(Value value) {
    using Real = Element<Value>;
    constexpr int kFraction = Host<Real>::kFraction;
    if constexpr (Host<Real>::kRebias == 0) {
      const auto bits = bits_in(value);
      return choose(is_nan(value), kNan, (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
    } else {
      constexpr auto kOverflow = std::bit_cast<Real>((Host<Real>::kRebias + (2 * kBias) + 1) << kFraction);
      const Value limited = lesser(magnitude(value), kOverflow);
      const auto exponent = bits_in(greater(limited, Host<Real>::kLeast)) >> kFraction;
      // Adding a power of two whose last place is ours makes the host round, and leaves the result in the low
      // bits.
      const Value shifted = limited + bits_as<Real>((exponent + kFraction - kFractionBits) << kFraction);
      const auto bits =
          as<uint32_t>(((exponent - Host<Real>::kRebias - 1) << kFractionBits) + bits_in(shifted)) & 0x7fff;
      return choose(is_nan(value), kNan,
                    bits | (as<uint32_t>(bits_in(value) >> Host<Real>::kSignShift) & 0x8000));
    }
  }
};

using Half = HalfFormat<5>;
using BFloat = HalfFormat<8>;

// Hosts have instructions for these two, so the JIT overloads them. A NaN may get any bits.
inline float from_half(uint32_t bits) { return Half::widen<float>(bits); }
inline uint32_t to_half(float value) { return Half::narrow(value); }

template <class Format, class Bits>
auto float_of(Bits bits) {
  if constexpr (std::is_same_v<Format, Half>) {
    return from_half(bits);
  } else {
    return bits_as<float>(bits << 16);
  }
}

template <class Format, class Real>
auto rounded_to(Real value) {
  if constexpr (std::is_same_v<Format, Half> && sizeof(Element<Real>) == 4) {
    return choose(is_nan(value), Half::kNan, to_half(value));
  } else {
    return Format::narrow(value);
  }
}

}  // namespace softwarp::semantics
