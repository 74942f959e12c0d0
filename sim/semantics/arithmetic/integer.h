// Integer arithmetic on one lane: PTX ISA 9.7.1 and 9.7.2.
#pragma once

#include <limits>

#include "sim/semantics/lane_types.h"

namespace softwarp::semantics {

template <class T>
using Twice =
    std::tuple_element_t<std::countr_zero(sizeof(T)) - 1,
                         std::conditional_t<std::is_signed_v<T>, std::tuple<int32_t, int64_t, __int128_t>,
                                            std::tuple<uint32_t, uint64_t, __uint128_t>>>;

template <class T>
Twice<T> full_product(T a, T b) {
  return static_cast<Twice<T>>(a) * static_cast<Twice<T>>(b);
}

template <class T>
T high_product(T a, T b) {
  return static_cast<T>(full_product(a, b) >> kBitsOf<T>);
}

template <class T>
T wrapping_add(T a, T b) {
  return static_cast<T>(static_cast<RawBits<T>>(a) + static_cast<RawBits<T>>(b));
}

template <class T>
T wrapping_subtract(T a, T b) {
  return static_cast<T>(static_cast<RawBits<T>>(a) - static_cast<RawBits<T>>(b));
}

inline int32_t saturate(int64_t value) {
  return static_cast<int32_t>(
      std::clamp<int64_t>(value, std::numeric_limits<int32_t>::min(), std::numeric_limits<int32_t>::max()));
}

// PTX leaves division by zero unspecified; we give all ones. The lowest value divided by -1 wraps.
template <class T>
T quotient(T a, T b) {
  if constexpr (sizeof(T) <= 4) {
    // Exact, since a double has more than 32 bits to spare, and unlike integer division it vectorises.
    // Dividing by 4 instead keeps the quotient of the special cases within int32_t.
    const bool special = b == 0 || b == 1 || (std::is_signed_v<T> && b == T(-1));
    const auto divided =
        static_cast<int32_t>(static_cast<double>(a) / static_cast<double>(special ? T{4} : b));
    if (!special) return static_cast<T>(divided);
    if (b == 0) return T(-1);
    return b == 1 ? a : wrapping_subtract(T{0}, a);
  } else {
    if (b == 0) return T(-1);
    return std::is_signed_v<T> && b == T(-1) ? wrapping_subtract(T{0}, a) : a / b;
  }
}

template <class T>
T remainder(T a, T b) {
  if (b == 0) return T(-1);
  return wrapping_subtract(
      a, static_cast<T>(static_cast<RawBits<T>>(quotient(a, b)) * static_cast<RawBits<T>>(b)));
}

// Field `index` of `width` bits, extended as `type` says.
inline int64_t field(uint32_t word, unsigned index, unsigned width, Type type) {
  const uint64_t top = uint64_t{word} >> (index * width) << (64 - width);
  return ir::is_signed(type) ? static_cast<int64_t>(top) >> (64 - width)
                             : static_cast<int64_t>(top >> (64 - width));
}

inline uint32_t product24(const Instruction& mul, uint32_t a, uint32_t b) {
  return static_cast<uint32_t>(field(a, 0, 24, mul.type) * field(b, 0, 24, mul.type) >>
                               (mul.has(Modifier::Hi) ? 16 : 0));
}

// add, min and max on pairs of 16 bits, and .relu.
inline uint32_t by_fields(const Instruction& instruction, uint32_t a, uint32_t b) {
  const unsigned width = instruction.type == Type::S32 ? 32 : 16;
  uint32_t result = 0;
  for (unsigned i = 0; i < 32 / width; ++i) {
    const int64_t x = field(a, i, width, instruction.type);
    const int64_t y = field(b, i, width, instruction.type);
    int64_t value = x + y;
    if (instruction.opcode == Opcode::Min) value = std::min(x, y);
    if (instruction.opcode == Opcode::Max) value = std::max(x, y);
    if (instruction.has(Modifier::Relu)) value = std::max<int64_t>(value, 0);
    result |= (value & low_bits(width)) << (i * width);
  }
  return result;
}

inline uint32_t dot_product(const Instruction& dot, uint32_t a, uint32_t b, uint32_t sum) {
  const unsigned terms = dot.opcode == Opcode::Dp4a ? 4 : 2;
  const unsigned first_byte = dot.has(Modifier::Hi) ? 2 : 0;
  for (unsigned i = 0; i < terms; ++i)
    sum += field(a, i, 32 / terms, dot.type) * field(b, first_byte + i, 8, dot.second_type);
  return sum;
}

template <class T>
Flagged<T> add_with_carry(T a, T b, bool carry) {
  const Twice<T> sum = Twice<T>{a} + b + carry;
  return {static_cast<T>(sum), (sum >> kBitsOf<T>) != 0};
}

}  // namespace softwarp::semantics
