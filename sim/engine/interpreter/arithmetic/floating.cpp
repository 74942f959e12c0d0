// The handlers of floating-point arithmetic: PTX ISA 9.7.3 and 9.7.4.
#include "sim/semantics/arithmetic/floating.h"
#include "sim/engine/interpreter/arithmetic/half.h"
#include "sim/engine/interpreter/handlers.h"
#include "sim/engine/interpreter/lanes.h"
#include "sim/semantics/arithmetic/approximations.h"

namespace softwarp::engine {
namespace {

template <class Semantics, class Doubled, class T, class... Inputs>
Handler apply_float_rules(const Instruction& instruction, SimdLevel simd, T (* /*signature*/)(Inputs...)) {
  if constexpr (std::is_same_v<T, double>) {
    return vectorized(simd, [](Inputs... inputs) { return passing_nans(Semantics{}, inputs...); });
  } else {
    if (instruction.has(Modifier::Sat)) {
      return per_lane([](const Instruction& self, Inputs... inputs) -> T {
        return saturate_to_unit(self.has(Modifier::Ftz) ? flushing<Semantics, Doubled>(inputs...)
                                                        : Semantics{}(inputs...));
      });
    }
    if (instruction.has(Modifier::Ftz)) {
      return vectorized(
          simd, [](Inputs... inputs) -> T { return canonical(flushing<Semantics, Doubled>(inputs...)); });
    }
    return vectorized(simd, [](Inputs... inputs) -> T { return canonical(Semantics{}(inputs...)); });
  }
}

// A handler for `semantics` with the rules for NaNs and the instruction's .ftz and .sat around it.
template <class Semantics, class Doubled = std::nullptr_t>
Handler arithmetic(const Instruction& instruction, SimdLevel simd, Semantics semantics,
                   Doubled /*doubled*/ = {}) {
  return apply_float_rules<Semantics, Doubled>(instruction, simd, +semantics);
}

template <bool kMaximum>
Handler select_extreme(const Instruction& instruction, SimdLevel simd) {
  if (has_halves(instruction)) return select_half(HalfOperation::Extreme, instruction, simd);
  if (instruction.type == Type::F64) {
    return vectorized(
        simd, [](double a, double b) { return std::isnan(a) ? unless_nan(b, b) : extreme<kMaximum>(a, b); });
  }
  if (!instruction.has(Modifier::NaN, Modifier::XorSign))
    return arithmetic(instruction, simd, [](float a, float b) { return extreme<kMaximum>(a, b); });
  return per_lane([](const Instruction& self, float a, float b) {
    const bool ftz = self.has(Modifier::Ftz);
    return canonical(
        extreme_with_modifiers(self, ftz ? flush_subnormal(a) : a, ftz ? flush_subnormal(b) : b));
  });
}

bool sees_only_upper_word(const Instruction& instruction) {
  return instruction.type == Type::F64 && instruction.has(Modifier::Approx) && instruction.has(Modifier::Ftz);
}

Handler select_on_upper_word() {
  return per_lane([](const Instruction& self, double a) { return on_upper_word(self, a); });
}

}  // namespace

HANDLER(FAdd) {
  if (has_halves(instruction)) return select_half(HalfOperation::Add, instruction, simd);
  return with_float(instruction.type,
                    [&]<class T>() { return arithmetic(instruction, simd, [](T a, T b) { return a + b; }); });
}

HANDLER(FSub) {
  if (has_halves(instruction)) return select_half(HalfOperation::Subtract, instruction, simd);
  return with_float(instruction.type,
                    [&]<class T>() { return arithmetic(instruction, simd, [](T a, T b) { return a - b; }); });
}

HANDLER(FMul) {
  if (has_halves(instruction)) return select_half(HalfOperation::Multiply, instruction, simd);
  return with_float(instruction.type, [&]<class T>() {
    return arithmetic(
        instruction, simd, [](T a, T b) { return a * b; }, [](T a, T b) { return (a + a) * b; });
  });
}

HANDLER(Fma) {
  if (has_halves(instruction)) return select_half(HalfOperation::Fma, instruction, simd);
  return with_float(instruction.type, [&]<class T>() {
    return arithmetic(
        instruction, simd, [](T a, T b, T c) { return std::fma(a, b, c); },
        [](T a, T b, T c) { return std::fma(a + a, b, c + c); });
  });
}

HANDLER(FDiv) {
  if (instruction.has(Modifier::Approx)) {
    return arithmetic(
        instruction, simd, [](float a, float b) { return approximate_quotient(a, b); },
        [](float a, float b) { return approximate_quotient(a + a, b); });
  }
  return with_float(instruction.type, [&]<class T>() {
    return arithmetic(
        instruction, simd, [](T a, T b) { return a / b; }, [](T a, T b) { return (a + a) / b; });
  });
}

HANDLER(Rcp) {
  if (sees_only_upper_word(instruction)) return select_on_upper_word();
  return with_float(instruction.type, [&]<class T>() {
    return arithmetic(instruction, simd, [](T a) { return 1 / a; }, [](T a) { return 2 / a; });
  });
}

HANDLER(Sqrt) {
  return with_float(instruction.type, [&]<class T>() {
    return arithmetic(instruction, simd, [](T a) { return std::sqrt(a); });
  });
}

HANDLER(Rsqrt) {
  if (sees_only_upper_word(instruction)) return select_on_upper_word();
  return with_float(instruction.type, [&]<class T>() {
    return arithmetic(instruction, simd, [](T a) { return 1 / std::sqrt(a); });
  });
}

HANDLER(FMin) { return select_extreme<false>(instruction, simd); }
HANDLER(FMax) { return select_extreme<true>(instruction, simd); }

// A card adds the operand to zero, and its adder leaves a NaN's sign alone.
HANDLER(FNeg) {
  if (has_halves(instruction)) return select_half(HalfOperation::Negate, instruction, simd);
  return with_float(instruction.type, [&]<class T>() {
    return arithmetic(instruction, simd, [](T a) { return unless_nan(a, -a); });
  });
}

HANDLER(FAbs) {
  if (has_halves(instruction)) return select_half(HalfOperation::Abs, instruction, simd);
  if (instruction.type == Type::F64)
    return vectorized(simd, [](double a) { return std::isnan(a) ? a : std::abs(a); });
  return arithmetic(instruction, simd, [](float a) { return std::abs(a); });
}

HANDLER(Copysign) {
  return with_float(instruction.type, [&]<class T>() {
    return vectorized(simd, [](T sign, T magnitude) { return std::copysign(magnitude, sign); });
  });
}

HANDLER(Testp) {
  return with_float(instruction.type, []<class T>() {
    return per_lane([](const Instruction& testp, T a) { return test_property(testp, a); });
  });
}

// Even without .ftz a sine is flushed, as device_functions.h says of __sinf.
HANDLER(Sin) {
  return arithmetic(instruction, simd,
                    [](float a) { return flush_subnormal(static_cast<float>(approximate::sin(a))); });
}

HANDLER(Cos) {
  return arithmetic(instruction, simd, [](float a) { return static_cast<float>(approximate::cos(a)); });
}

HANDLER(Lg2) {
  return arithmetic(instruction, simd, [](float a) { return static_cast<float>(approximate::log2(a)); });
}

HANDLER(Ex2) {
  if (has_halves(instruction)) return select_half(HalfOperation::Exp2, instruction, simd);
  return arithmetic(instruction, simd, [](float a) { return static_cast<float>(approximate::exp2(a)); });
}

HANDLER(Tanh) {
  if (has_halves(instruction)) return select_half(HalfOperation::Tanh, instruction, simd);
  return arithmetic(instruction, simd, [](float a) { return static_cast<float>(approximate::tanh(a)); });
}

}  // namespace softwarp::engine
