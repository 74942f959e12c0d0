// Shifts and bit fields on one lane: PTX ISA 9.7.1, 9.7.8 and prmt.
#pragma once

#include "sim/semantics/lane_types.h"

namespace softwarp::semantics {

constexpr uint32_t kNotFound = ~uint32_t{0};

template <class T>
T shift_right(T a, uint32_t amount) {
  using Wide = Stored<T>;
  const Wide shifted = static_cast<Wide>(a) >> static_cast<RawBits<T>>(std::min(amount, kBitsOf<Wide> - 1));
  return static_cast<T>(std::is_signed_v<T> || amount < kBitsOf<Wide> ? shifted : 0);
}

template <class T>
uint32_t find_top_bit(T a, bool as_shift_amount) {
  const auto bits = static_cast<std::make_unsigned_t<T>>(std::cmp_less(a, 0) ? ~a : a);
  if (bits == 0) return kNotFound;
  return as_shift_amount ? std::countl_zero(bits) : std::bit_width(bits) - 1;
}

inline uint32_t find_nth_set_bit(uint32_t mask, uint32_t base, int32_t offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) ? base : kNotFound;
  int64_t left = std::abs(int64_t{offset});
  for (uint32_t position = base; position < 32; position += offset > 0 ? 1 : -1) {
    if ((mask >> position & 1) && --left == 0) return position;
  }
  return kNotFound;
}

// Swaps neighbouring bits, then pairs, then nibbles and so on.
template <class T>
T reverse_bits(T a) {
#pragma GCC unroll 6
  for (unsigned width = 1; width < kBitsOf<T>; width *= 2) {
    const T lower = ~T{0} / ((T{1} << width) + 1);
    a = ((a & lower) << width) | (a >> width & lower);
  }
  return a;
}

template <class T>
T shift_left(T a, uint32_t amount) {
  return amount < kBitsOf<T> ? a << static_cast<T>(amount) : 0;
}

// A position or a length of bfe or bfi. The manual takes its low 8 bits, but for 64-bit values a card takes
// them all.
template <class T>
uint32_t field_count(uint32_t operand) {
  return sizeof(T) == 8 ? std::min(operand, 64U) : operand & 0xff;
}

template <class T>
T extract_field(T a, uint32_t position, uint32_t length) {
  using Bits = RawBits<T>;
  position = field_count<T>(position);
  length = field_count<T>(length);
  const Bits outside = shift_left(~Bits{0}, length);
  const auto shifted = static_cast<Bits>(shift_right(a, position));
  const bool negative =
      std::is_signed_v<T> && length != 0 && (shift_right(a, position + length - 1) & 1) != 0;
  return static_cast<T>(negative ? shifted | outside : shifted & ~outside);
}

template <class T>
T insert_field(T field, T into, uint32_t position, uint32_t length) {
  position = field_count<T>(position);
  const T mask = shift_left<T>(~shift_left(~T{0}, field_count<T>(length)), position);
  return (into & ~mask) | (shift_left(field, position) & mask);
}

inline uint32_t limited(const Instruction& instruction, uint32_t count) {
  return instruction.has(Modifier::Clamp) ? std::min(count, 32U) : count & 31;
}

inline uint32_t look_up(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
  uint32_t result = 0;
#pragma GCC unroll 8
  for (unsigned row = 0; row < 8; ++row) {
    result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c) & (0 - (table >> row & 1));
  }
  return result;
}

inline uint32_t permute(uint32_t a, uint32_t b, uint32_t selectors) {
  uint32_t result = 0;
#pragma GCC unroll 4
  for (unsigned i = 0; i < 4; ++i) {
    const uint32_t selector = selectors >> (4 * i);
    const uint32_t byte = (selector & 4 ? b : a) >> (8 * (selector & 3)) & 0xff;
    result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << (8 * i);
  }
  return result;
}

// The manual's table of modes, as generic selectors.
inline uint32_t selectors_for_mode(const Instruction& prmt, uint32_t control) {
  using Table = std::array<uint32_t, 4>;
  Table table = {0x1010, 0x3232, 0x1010, 0x3232};
  if (prmt.has(Modifier::F4e)) table = {0x3210, 0x4321, 0x5432, 0x6543};
  if (prmt.has(Modifier::B4e)) table = {0x5670, 0x6701, 0x7012, 0x0123};
  if (prmt.has(Modifier::Rc8)) table = {0x0000, 0x1111, 0x2222, 0x3333};
  if (prmt.has(Modifier::Ecl)) table = {0x3210, 0x3211, 0x3222, 0x3333};
  if (prmt.has(Modifier::Ecr)) table = {0x0000, 0x1110, 0x2210, 0x3210};
  return table[control & 3];
}

}  // namespace softwarp::semantics
