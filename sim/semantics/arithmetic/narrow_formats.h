// The floats of 4 and 6 bits, and the scales that go with them: PTX ISA 5.2.3. These read the low bits.
#pragma once

#include <algorithm>
#include <cmath>

#include "support/bits.h"

namespace softwarp::semantics {

// Of a format with neither infinity nor NaN.
inline double finite_float(uint64_t bits, int exponent_bits, int fraction_bits) {
  const auto exponent = static_cast<int>(bits >> fraction_bits & low_bits(exponent_bits));
  const uint64_t significand = (bits & low_bits(fraction_bits)) | uint64_t{exponent != 0} << fraction_bits;
  const int bias = (1 << (exponent_bits - 1)) - 1;
  const double magnitude =
      std::ldexp(static_cast<double>(significand), std::max(exponent, 1) - bias - fraction_bits);
  return (bits >> (exponent_bits + fraction_bits) & 1) != 0 ? -magnitude : magnitude;
}

// UE8M0.
inline double power_of_two(uint64_t bits) {
  return (bits & 0xff) == 0xff ? NAN : std::ldexp(1.0, static_cast<int>(bits & 0xff) - 127);
}

}  // namespace softwarp::semantics
