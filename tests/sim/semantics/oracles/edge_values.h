// Random bit patterns that favour the values at which arithmetic changes its behaviour.
// The answers recorded on a card depend on these draws, so they must stay as they are.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

namespace softwarp::oracle {

inline uint64_t one_of(std::initializer_list<uint64_t> choices, std::mt19937_64& random) {
  return choices.begin()[random() % choices.size()];
}

inline uint64_t edge_integer(unsigned width, std::mt19937_64& random) {
  const uint64_t power = uint64_t{1} << (random() % width);
  const uint64_t near_power = power + (random() % 3) - 1;
  uint64_t bytes = 0;
  for (int i = 0; i < 8; ++i) bytes = bytes << 8 | one_of({0, 1, 0x7f, 0x80, 0xff, random() & 0xff}, random);
  const uint64_t value =
      one_of({random() % 3, 0 - (random() % 3), (uint64_t{1} << (width - 1)) - (random() % 2), random() % 70,
              250 + (random() % 80), near_power, 0 - near_power, bytes, random() >> (random() % 64), random(),
              random()},
             random);
  return value << (64 - width) >> (64 - width);
}

inline uint64_t edge_float(int exponent_bits, int fraction_bits, std::mt19937_64& random) {
  const uint64_t top = (uint64_t{1} << exponent_bits) - 1;
  const uint64_t one = top / 2;
  // Where the integer types and the narrower floats end.
  uint64_t limit = one + one_of({7, 8, 15, 16, 31, 32, 63, 64, 127, 128}, random);
  limit -= random() % 2;
  uint64_t least = one - one_of({6, 9, 14, 24, 126, 126, 133, 149}, random);
  least -= random() % 2;
  const uint64_t exponent =
      top & one_of({0, 1, top, top - 1, one, one - 1, one + (random() % 4), one - (random() % 14),
                    one + (random() % 66), limit, least, random()},
                   random);
  const uint64_t place = random() % fraction_bits;
  const uint64_t ones = ~uint64_t{0};
  const uint64_t fraction =
      one_of({0, 0, 1, ones, ones << place, random() << place, (random() << place) + 1, random()}, random);
  return (random() & 1) << (exponent_bits + fraction_bits) | exponent << fraction_bits |
         (fraction & ~(ones << fraction_bits));
}

}  // namespace softwarp::oracle
