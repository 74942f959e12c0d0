// The references of expansions.inc that the C library has no one function for.
#pragma once

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <cstdint>
#include <limits>

namespace softwarp::oracle {

using Exact = long double;

Exact length(std::initializer_list<Exact> parts);
Exact sine_pi(Exact x);
Exact cosine_pi(Exact x);
Exact inverse_erf(Exact x);
Exact inverse_erfc(Exact x);
Exact scaled_erfc(Exact x);
Exact normal_share(Exact x);
Exact modified_bessel(int order, Exact x);

// Its callers are compiled without optimisation, so the arithmetic stays between the two changes.
template <class Compute>
auto rounded(int direction, Compute compute) {
  std::fesetround(direction);
  const auto result = compute();
  std::fesetround(FE_TONEAREST);
  return result;
}

// In the current direction. CUDA Math API, "Type Casting Intrinsics": a NaN gives 0 from a float to 32 bits,
// and otherwise the sign bit alone.
template <class Integer, class Real>
Integer clamped(Real value) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(value))
    return sizeof(Real) == 4 && sizeof(Integer) == 4
               ? 0
               : static_cast<Integer>(uint64_t{1} << ((8 * sizeof(Integer)) - 1));
  return static_cast<Integer>(std::clamp<Exact>(std::nearbyint(value), Limits::min(), Limits::max()));
}

// IEEE 754's minimumNumber and maximumNumber.
template <class Real>
Real extreme(Real x, Real y, bool is_largest) {
  if (std::isnan(x) || std::isnan(y)) return std::isnan(x) ? y : x;
  return (x == y ? std::signbit(x) : x < y) == is_largest ? y : x;
}

// IEEE 754 gives a remainder of zero the dividend's sign, which glibc sometimes loses.
template <class Real>
Real signed_if_zero(Real remainder, Real dividend) {
  return remainder == 0 ? std::copysign(remainder, dividend) : remainder;
}

template <class Word>
Word reversed(Word word) {
  Word result = 0;
  for (size_t i = 0; i < 8 * sizeof word; ++i) result = result << 1 | (word >> i & 1);
  return result;
}

inline unsigned chosen_bytes(uint64_t bytes, unsigned choices) {
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (bytes >> (8 * (choices >> (4 * i) & 7)) & 0xff) << (8 * i);
  return result;
}

template <class Part, class Combine>
unsigned by_parts(unsigned x, unsigned y, Combine combine) {
  const auto fit = [](int value) {
    return std::clamp<int>(value, std::numeric_limits<Part>::min(), std::numeric_limits<Part>::max());
  };
  unsigned result = 0;
  for (size_t at = 0; at < 32; at += 8 * sizeof(Part)) {
    const int part = combine(static_cast<Part>(x >> at), static_cast<Part>(y >> at), fit);
    result |= unsigned{static_cast<std::make_unsigned_t<Part>>(part)} << at;
  }
  return result;
}

template <class Part>
unsigned distance(unsigned x, unsigned y) {
  unsigned sum = 0;
  by_parts<Part>(x, y, [&](int a, int b, auto /*fit*/) { return static_cast<int>(sum += std::abs(a - b)); });
  return sum;
}

}  // namespace softwarp::oracle
