// Integer arithmetic: PTX ISA 9.7.1 and 9.7.2.
#pragma once

#include <limits>

#include "sim/semantics/definitions/definition.h"

namespace softwarp::semantics {

template <class T>
using Twice = std::conditional_t<std::is_signed_v<T>, std::conditional_t<sizeof(T) == 2, int32_t, int64_t>,
                                 std::conditional_t<sizeof(T) == 2, uint32_t, uint64_t>>;

// Unsigned arithmetic wraps around.
template <class Value>
auto raw(Value value) {
  return as<RawBits<Element<Value>>>(value);
}

template <class Value>
auto full_product(Value a, Value b) {
  return as<Twice<Element<Value>>>(a) * as<Twice<Element<Value>>>(b);
}

template <class Value>
Value high_product(Value a, Value b) {
  using T = Element<Value>;
  if constexpr (sizeof(T) < 8) {
    return as<T>(full_product(a, b) >> kBitsOf<T>);
  } else {
    constexpr uint64_t kLow = 0xffffffff;
    const auto x = raw(a), y = raw(b);
    const auto middle = ((x >> 32) * (y & kLow)) + (((x & kLow) * (y & kLow)) >> 32);
    const auto high =
        ((x >> 32) * (y >> 32)) + (middle >> 32) + ((((x & kLow) * (y >> 32)) + (middle & kLow)) >> 32);
    return as<T>(std::is_signed_v<T> ? high - (raw(a >> 63) & y) - (raw(b >> 63) & x) : high);
  }
}

// PTX leaves division by zero unspecified; we give all ones. The lowest value divided by -1 wraps.
template <class Value>
Value quotient(Value a, Value b) {
  using T = Element<Value>;
  const auto is_special = raw(b) + std::is_signed_v<T> <= 1 + std::is_signed_v<T>;
  const Value special = choose(b == 0, T(-1), choose(b == 1, a, as<T>(0 - raw(a))));
  return choose(is_special, special, divided(a, choose(is_special, T{4}, b)));
}

inline int32_t saturate(int64_t value) {
  return static_cast<int32_t>(
      std::clamp<int64_t>(value, std::numeric_limits<int32_t>::min(), std::numeric_limits<int32_t>::max()));
}

// Field `index` of `width` bits, extended as `type` says.
inline int64_t field(uint32_t word, unsigned index, unsigned width, Type type) {
  const uint64_t top = uint64_t{word} >> (index * width) << (64 - width);
  return ir::is_signed(type) ? static_cast<int64_t>(top) >> (64 - width)
                             : static_cast<int64_t>(top >> (64 - width));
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

// Field `index` of `kWidth` bits, extended.
template <unsigned kWidth, bool kIsSigned, class Word>
auto extended_field(Word word, unsigned index) {
  return as<std::conditional_t<kIsSigned, int32_t, uint32_t>>(word << (32 - ((index + 1) * kWidth))) >>
         (32 - kWidth);
}

template <bool kIsSigned, bool kHigh, class Word>
Word product24(Word a, Word b) {
  return as<uint32_t>(
      full_product(extended_field<24, kIsSigned>(a, 0), extended_field<24, kIsSigned>(b, 0)) >>
      (kHigh ? 16 : 0));
}

auto with_product24(const Instruction& instruction, auto select) {
  return with_flag(ir::is_signed(instruction.type), [&]<bool kIsSigned>() {
    return with_flag(instruction.has(Modifier::Hi),
                     [&]<bool kHigh>() { return select.template operator()<kIsSigned, kHigh>(); });
  });
}

template <template <class> class Of, unsigned kTerms, unsigned kFirstByte>
auto dot_product(const Instruction& dot, const auto& engine) {
  return with_flag(ir::is_signed(dot.type), [&]<bool kFirst>() {
    return with_flag(ir::is_signed(dot.second_type), [&]<bool kSecond>() {
      return engine.on_lanes([](Of<uint32_t> a, Of<uint32_t> b, Of<uint32_t> sum) {
#pragma GCC unroll 4
        for (unsigned i = 0; i < kTerms; ++i)
          sum = sum + (raw(extended_field<32 / kTerms, kFirst>(a, i)) *
                       raw(extended_field<8, kSecond>(b, kFirstByte + i)));
        return sum;
      });
    });
  });
}

template <class Value, class Flag>
std::tuple<Value, Flag> add_with_carry(Value a, Value b, Flag carry) {
  const Value sum = a + b + as<Element<Value>>(carry);
  return {sum, (sum < a) | (carry & (sum == a))};
}

inline bool works_on_fields(const Instruction& instruction) {
  return instruction.type == Type::U16x2 || instruction.type == Type::S16x2 ||
         instruction.has(Modifier::Relu);
}

constexpr auto kByFields = [](const Instruction& self, uint32_t a, uint32_t b) {
  return by_fields(self, a, b);
};

DEFINITION(Add) {
  if (works_on_fields(instruction)) return engine.per_lane(kByFields);
  if (instruction.has(Modifier::Sat))
    return engine.per_lane([](const Instruction&, int32_t a, int32_t b) { return saturate(int64_t{a} + b); });
  return with_raw_bits(instruction.type,
                       [&]<class T>() { return engine.on_lanes([](Of<T> a, Of<T> b) { return a + b; }); });
}

DEFINITION(Sub) {
  if (instruction.has(Modifier::Sat))
    return engine.per_lane([](const Instruction&, int32_t a, int32_t b) { return saturate(int64_t{a} - b); });
  return with_raw_bits(instruction.type,
                       [&]<class T>() { return engine.on_lanes([](Of<T> a, Of<T> b) { return a - b; }); });
}

DEFINITION(MulLo) {
  return with_raw_bits(instruction.type,
                       [&]<class T>() { return engine.on_lanes([](Of<T> a, Of<T> b) { return a * b; }); });
}

DEFINITION(MulHi) {
  return with_integer(instruction.type, [&]<class T>() {
    return engine.on_lanes([](Of<T> a, Of<T> b) { return high_product(a, b); });
  });
}

auto with_16_or_32_bits(Type type, auto select) {
  return with_type<int16_t, uint16_t, int32_t, uint32_t>(ir::size_of(type), ir::is_signed(type), select);
}

DEFINITION(MulWide) {
  return with_16_or_32_bits(instruction.type, [&]<class T>() {
    return engine.on_lanes([](Of<T> a, Of<T> b) { return full_product(a, b); });
  });
}

DEFINITION(MadLo) {
  return with_raw_bits(instruction.type, [&]<class T>() {
    return engine.on_lanes([](Of<T> a, Of<T> b, Of<T> c) { return (a * b) + c; });
  });
}

DEFINITION(MadHi) {
  if (instruction.has(Modifier::Sat))
    return engine.per_lane([](const Instruction&, int32_t a, int32_t b, int32_t c) {
      return saturate(int64_t{high_product(a, b)} + c);
    });
  return with_integer(instruction.type, [&]<class T>() {
    return engine.rarely([](Of<T> a, Of<T> b, Of<T> c) { return as<T>(raw(high_product(a, b)) + raw(c)); });
  });
}

DEFINITION(MadWide) {
  return with_16_or_32_bits(instruction.type, [&]<class T>() {
    return engine.on_lanes([](Of<T> a, Of<T> b, Of<Twice<T>> c) { return raw(full_product(a, b)) + raw(c); });
  });
}

DEFINITION(Mul24) {
  return with_product24(instruction, [&]<bool kIsSigned, bool kHigh>() {
    return engine.rarely([](Of<uint32_t> a, Of<uint32_t> b) { return product24<kIsSigned, kHigh>(a, b); });
  });
}

DEFINITION(Mad24) {
  if (instruction.has(Modifier::Sat)) {
    return engine.per_lane([](const Instruction&, uint32_t a, uint32_t b, int32_t c) {
      return saturate(int64_t{as<int32_t>(product24<true, true>(a, b))} + c);
    });
  }
  return with_product24(instruction, [&]<bool kIsSigned, bool kHigh>() {
    return engine.rarely(
        [](Of<uint32_t> a, Of<uint32_t> b, Of<uint32_t> c) { return product24<kIsSigned, kHigh>(a, b) + c; });
  });
}

DEFINITION(Sad) {
  return with_integer(instruction.type, [&]<class T>() {
    return engine.rarely(
        [](Of<T> a, Of<T> b, Of<T> c) { return as<T>(raw(c) + raw(greater(a, b)) - raw(lesser(a, b))); });
  });
}

DEFINITION(Div) {
  return with_integer(instruction.type, [&]<class T>() {
    return engine.on_lanes([](Of<T> a, Of<T> b) { return quotient(a, b); });
  });
}

DEFINITION(Rem) {
  return with_integer(instruction.type, [&]<class T>() {
    return engine.on_lanes([](Of<T> a, Of<T> b) {
      return choose(b == 0, T(-1), as<T>(raw(a) - (raw(quotient(a, b)) * raw(b))));
    });
  });
}

DEFINITION(Abs) {
  return with_integer(instruction.type, [&]<class T>() {
    return engine.on_lanes([](Of<T> a) { return choose(a < 0, as<T>(0 - raw(a)), a); });
  });
}

DEFINITION(Neg) {
  return with_raw_bits(instruction.type,
                       [&]<class T>() { return engine.on_lanes([](Of<T> a) { return 0 - a; }); });
}

DEFINITION(Min) {
  if (works_on_fields(instruction)) return engine.per_lane(kByFields);
  return with_integer(instruction.type, [&]<class T>() {
    return engine.on_lanes([](Of<T> a, Of<T> b) { return lesser(a, b); });
  });
}

DEFINITION(Max) {
  if (works_on_fields(instruction)) return engine.per_lane(kByFields);
  return with_integer(instruction.type, [&]<class T>() {
    return engine.on_lanes([](Of<T> a, Of<T> b) { return greater(a, b); });
  });
}

DEFINITION(Dp4a) { return dot_product<Of, 4, 0>(instruction, engine); }

DEFINITION(Dp2a) {
  return instruction.has(Modifier::Hi) ? dot_product<Of, 2, 2>(instruction, engine)
                                       : dot_product<Of, 2, 0>(instruction, engine);
}

DEFINITION(AddCarry) {
  return with_raw_bits(instruction.type, [&]<class T>() {
    return engine.rarely([](Of<T> a, Of<T> b, Of<bool> carry) { return add_with_carry(a, b, carry); });
  });
}

// The manual calls this flag a borrow. A card keeps the adder's carry, which is set if nothing was borrowed.
DEFINITION(SubCarry) {
  return with_raw_bits(instruction.type, [&]<class T>() {
    return engine.rarely([](Of<T> a, Of<T> b, Of<bool> carry) { return add_with_carry(a, ~b, carry); });
  });
}

DEFINITION(MadCarry) {
  return with_32_or_64_bits(instruction.type, [&]<class T>() {
    if (!instruction.has(Modifier::Hi))
      return engine.rarely([](Of<T> a, Of<T> b, Of<T> c, Of<bool> carry) {
        return add_with_carry(raw(a) * raw(b), raw(c), carry);
      });
    return engine.rarely([](Of<T> a, Of<T> b, Of<T> c, Of<bool> carry) {
      return add_with_carry(raw(high_product(a, b)), raw(c), carry);
    });
  });
}

DEFINITION(WordAddress) {
  return engine.on_lanes([](Of<int64_t> word, Of<uint64_t> base) {
    constexpr int64_t kFarOff = int64_t{1} << 60;
    return base + raw(lesser(greater(word, -kFarOff), kFarOff) * 4);
  });
}

}  // namespace softwarp::semantics
