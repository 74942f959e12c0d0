// The handlers of integer arithmetic: PTX ISA 9.7.1 and 9.7.2.
#include "sim/semantics/arithmetic/integer.h"
#include "sim/engine/interpreter/handlers.h"
#include "sim/engine/interpreter/lanes.h"

namespace softwarp::engine {
namespace {

bool works_on_fields(const Instruction& instruction) {
  return instruction.type == Type::U16x2 || instruction.type == Type::S16x2 ||
         instruction.has(Modifier::Relu);
}

Handler select_on_fields() {
  return per_lane([](const Instruction& self, uint32_t a, uint32_t b) { return by_fields(self, a, b); });
}

Handler select_dot_product() {
  return per_lane(
      [](const Instruction& dot, uint32_t a, uint32_t b, uint32_t c) { return dot_product(dot, a, b, c); });
}

template <class Select>
Handler with_16_or_32_bits(Type type, Select select) {
  return with_type<int16_t, uint16_t, int32_t, uint32_t>(ir::size_of(type), ir::is_signed(type), select);
}

}  // namespace

HANDLER(Add) {
  if (works_on_fields(instruction)) return select_on_fields();
  if (instruction.has(Modifier::Sat))
    return per_lane([](const Instruction&, int32_t a, int32_t b) { return saturate(int64_t{a} + b); });
  return with_raw_bits(instruction.type,
                       [&]<class T>() { return vectorized(simd, [](T a, T b) -> T { return a + b; }); });
}

HANDLER(Sub) {
  if (instruction.has(Modifier::Sat))
    return per_lane([](const Instruction&, int32_t a, int32_t b) { return saturate(int64_t{a} - b); });
  return with_raw_bits(instruction.type,
                       [&]<class T>() { return vectorized(simd, [](T a, T b) -> T { return a - b; }); });
}

HANDLER(MulLo) {
  return with_raw_bits(instruction.type,
                       [&]<class T>() { return vectorized(simd, [](T a, T b) -> T { return a * b; }); });
}

HANDLER(MulHi) {
  return with_integer(instruction.type, [&]<class T>() {
    return vectorized(simd, [](T a, T b) { return high_product(a, b); });
  });
}

HANDLER(MulWide) {
  return with_16_or_32_bits(instruction.type, [&]<class T>() {
    return vectorized(simd, [](T a, T b) { return full_product(a, b); });
  });
}

HANDLER(MadLo) {
  return with_raw_bits(instruction.type, [&]<class T>() {
    return vectorized(simd, [](T a, T b, T c) -> T { return (a * b) + c; });
  });
}

HANDLER(MadHi) {
  if (instruction.has(Modifier::Sat)) {
    return per_lane([](const Instruction&, int32_t a, int32_t b, int32_t c) {
      return saturate(int64_t{high_product(a, b)} + c);
    });
  }
  return with_integer(instruction.type, []<class T>() {
    return per_lane([](const Instruction&, T a, T b, T c) { return wrapping_add(high_product(a, b), c); });
  });
}

HANDLER(MadWide) {
  return with_16_or_32_bits(instruction.type, [&]<class T>() {
    return vectorized(simd, [](T a, T b, Twice<T> c) { return wrapping_add(full_product(a, b), c); });
  });
}

HANDLER(Mul24) {
  return per_lane([](const Instruction& mul, uint32_t a, uint32_t b) { return product24(mul, a, b); });
}

HANDLER(Mad24) {
  if (instruction.has(Modifier::Sat)) {
    return per_lane([](const Instruction& mad, uint32_t a, uint32_t b, int32_t c) {
      return saturate(int64_t{static_cast<int32_t>(product24(mad, a, b))} + c);
    });
  }
  return per_lane(
      [](const Instruction& mad, uint32_t a, uint32_t b, uint32_t c) { return product24(mad, a, b) + c; });
}

HANDLER(Sad) {
  return with_integer(instruction.type, []<class T>() {
    return per_lane([](const Instruction&, T a, T b, T c) {
      return wrapping_add(c, wrapping_subtract(std::max(a, b), std::min(a, b)));
    });
  });
}

HANDLER(Div) {
  return with_integer(instruction.type,
                      [&]<class T>() { return vectorized(simd, [](T a, T b) { return quotient(a, b); }); });
}

HANDLER(Rem) {
  return with_integer(instruction.type,
                      [&]<class T>() { return vectorized(simd, [](T a, T b) { return remainder(a, b); }); });
}

HANDLER(Abs) {
  return with_integer(instruction.type, [&]<class T>() {
    return vectorized(simd, [](T a) { return a > 0 ? a : wrapping_subtract(T{0}, a); });
  });
}

HANDLER(Neg) {
  return with_raw_bits(instruction.type,
                       [&]<class T>() { return vectorized(simd, [](T a) -> T { return T{0} - a; }); });
}

HANDLER(Min) {
  if (works_on_fields(instruction)) return select_on_fields();
  return with_integer(instruction.type,
                      [&]<class T>() { return vectorized(simd, [](T a, T b) { return a < b ? a : b; }); });
}

HANDLER(Max) {
  if (works_on_fields(instruction)) return select_on_fields();
  return with_integer(instruction.type,
                      [&]<class T>() { return vectorized(simd, [](T a, T b) { return a > b ? a : b; }); });
}

HANDLER(Dp4a) { return select_dot_product(); }
HANDLER(Dp2a) { return select_dot_product(); }

HANDLER(AddCarry) {
  return with_raw_bits(instruction.type, []<class T>() {
    return per_lane([](const Instruction&, T a, T b, bool carry) { return add_with_carry(a, b, carry); });
  });
}

// The manual calls this flag a borrow. A card keeps the adder's carry, which is set if nothing was borrowed.
HANDLER(SubCarry) {
  return with_raw_bits(instruction.type, []<class T>() {
    return per_lane([](const Instruction&, T a, T b, bool carry) { return add_with_carry<T>(a, ~b, carry); });
  });
}

HANDLER(MadCarry) {
  return with_raw_bits(instruction.type, []<class T>() {
    return per_lane([](const Instruction& mad, T a, T b, T c, bool carry) {
      using Signed = std::make_signed_t<T>;
      const T high = ir::is_signed(mad.type) ? high_product<Signed>(a, b) : high_product(a, b);
      return add_with_carry<T>(mad.has(Modifier::Hi) ? high : a * b, c, carry);
    });
  });
}

HANDLER(WordAddress) {
  return vectorized(simd, [](int64_t word, uint64_t base) -> uint64_t {
    constexpr int64_t kFarOff = int64_t{1} << 60;
    return base + (std::clamp(word, -kFarOff, kFarOff) * 4);
  });
}

}  // namespace softwarp::engine
