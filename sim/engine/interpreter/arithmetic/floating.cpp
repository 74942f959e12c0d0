// Single- and double-precision arithmetic: PTX ISA 9.7.3.
#include <cfenv>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "sim/semantics/arithmetic/approximations.h"
#include "sim/semantics/arithmetic/float_rules.h"
#include "sim/engine/interpreter/lanes.h"
#include "sim/engine/interpreter/handlers.h"

namespace softwarp::exec {
namespace {

using ir::Instruction;

// `Doubled` computes twice the result, for the operations that can round up to the least normal number.
template <class Semantics, class Doubled, class... Floats>
float flushing(Floats... inputs) {
  const float result = Semantics{}(flush_subnormal(inputs)...);
  if constexpr (std::is_null_pointer_v<Doubled>) {
    return flush_subnormal(result);
  } else {
    return flush_result(result, Doubled{}(flush_subnormal(inputs)...));
  }
}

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

template <bool kMaximum, class T>
Handler select_extreme(const Instruction& instruction, SimdLevel simd) {
  if constexpr (std::is_same_v<T, double>) {
    return vectorized(simd,
                      [](T a, T b) { return std::isnan(a) ? unless_nan(b, b) : extreme<kMaximum>(a, b); });
  } else {
    return arithmetic(instruction, simd, [](T a, T b) { return extreme<kMaximum>(a, b); });
  }
}

template <class T>
bool test_property(const Instruction& testp, T a) {
  if (testp.has(Modifier::Finite)) return std::isfinite(a);
  if (testp.has(Modifier::Infinite)) return std::isinf(a);
  if (testp.has(Modifier::Number)) return !std::isnan(a);
  if (testp.has(Modifier::NotANumber)) return std::isnan(a);
  if (testp.has(Modifier::Normal)) return std::isnormal(a) || a == 0;
  return std::fpclassify(a) == FP_SUBNORMAL;
}

// rcp and rsqrt with .approx.ftz.f64 see and produce only a double's upper word.
double on_upper_word(const Instruction& instruction, double a) {
  constexpr uint64_t kUpperWord = 0xffffffff00000000;
  const auto upper = [](double x) { return std::bit_cast<double>(std::bit_cast<uint64_t>(x) & kUpperWord); };
  const double input = flush_subnormal(upper(a));
  const double result = 1 / (instruction.opcode == Opcode::Rsqrt ? std::sqrt(input) : input);
  if (std::isnan(a) || std::isnan(result)) return std::bit_cast<double>(0x7fffffff00000000);
  return flush_subnormal(upper(result));
}

// The hardware multiplies by a reciprocal, which underflows for the largest divisors.
float approximate_quotient(float a, float b) {
  return std::abs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b;
}

Handler select_approximation(const Instruction& instruction, SimdLevel simd) {
  const auto of = [&](auto... semantics) { return arithmetic(instruction, simd, semantics...); };
  switch (instruction.opcode) {
    case Opcode::FDiv:
      return of([](float a, float b) { return approximate_quotient(a, b); },
                [](float a, float b) { return approximate_quotient(a + a, b); });
    // Even without .ftz a sine is flushed, as device_functions.h says of __sinf.
    case Opcode::Sin:
      return of([](float a) { return flush_subnormal(static_cast<float>(approximate::sin(a))); });
    case Opcode::Cos: return of([](float a) { return static_cast<float>(approximate::cos(a)); });
    case Opcode::Lg2: return of([](float a) { return static_cast<float>(approximate::log2(a)); });
    case Opcode::Ex2: return of([](float a) { return static_cast<float>(approximate::exp2(a)); });
    case Opcode::Tanh: return of([](float a) { return static_cast<float>(approximate::tanh(a)); });
    default: return nullptr;
  }
}

template <class T>
Handler select_typed(const Instruction& instruction, SimdLevel simd) {
  const auto of = [&](auto... semantics) { return arithmetic(instruction, simd, semantics...); };
  if (instruction.has(Modifier::NaN, Modifier::XorSign)) {
    return per_lane([](const Instruction& self, T a, T b) {
      const bool ftz = self.has(Modifier::Ftz);
      return canonical(
          extreme_with_modifiers(self, ftz ? flush_subnormal(a) : a, ftz ? flush_subnormal(b) : b));
    });
  }
  switch (instruction.opcode) {
    case Opcode::FAdd: return of([](T a, T b) { return a + b; });
    case Opcode::FSub: return of([](T a, T b) { return a - b; });
    case Opcode::FMul: return of([](T a, T b) { return a * b; }, [](T a, T b) { return (a + a) * b; });
    case Opcode::Fma:
      return of([](T a, T b, T c) { return std::fma(a, b, c); },
                [](T a, T b, T c) { return std::fma(a + a, b, c + c); });
    case Opcode::FDiv: return of([](T a, T b) { return a / b; }, [](T a, T b) { return (a + a) / b; });
    case Opcode::Rcp: return of([](T a) { return 1 / a; }, [](T a) { return 2 / a; });
    case Opcode::Sqrt: return of([](T a) { return std::sqrt(a); });
    case Opcode::Rsqrt: return of([](T a) { return 1 / std::sqrt(a); });
    case Opcode::FMin: return select_extreme<false, T>(instruction, simd);
    case Opcode::FMax: return select_extreme<true, T>(instruction, simd);
    // A card adds the operand to zero, and its adder leaves a NaN's sign alone.
    case Opcode::FNeg: return of([](T a) { return unless_nan(a, -a); });
    case Opcode::FAbs:
      if constexpr (std::is_same_v<T, double>) {
        return vectorized(simd, [](T a) { return std::isnan(a) ? a : std::abs(a); });
      } else {
        return of([](T a) { return std::abs(a); });
      }
    case Opcode::Copysign:
      return vectorized(simd, [](T sign, T magnitude) { return std::copysign(magnitude, sign); });
    case Opcode::Testp:
      return per_lane([](const Instruction& testp, T a) { return test_property(testp, a); });
    default: return nullptr;
  }
}

// The arithmetic is behind a pointer, so the compiler cannot move it past the changes of mode.
template <int kMode>
const Op* with_rounding(const Op* op, Warp& warp, LaneMask lanes) {
#ifdef __x86_64__
  constexpr unsigned kVectorUnitMode = kMode << 3;  // fesetround would also set the slow x87 unit's
  const unsigned saved = _mm_getcsr();
  _mm_setcsr(saved | kVectorUnitMode);
  const Op* next = op->semantics(op, warp, lanes);
  _mm_setcsr(saved);
#else
  std::fesetround(kMode);
  const Op* next = op->semantics(op, warp, lanes);
  std::fesetround(FE_TONEAREST);
#endif
  return next;
}

}  // namespace

Handler select_float(const Instruction& instruction, SimdLevel simd) {
  if (instruction.has(Modifier::Approx)) {
    if (instruction.type == Type::F64 && instruction.has(Modifier::Ftz)) {
      return per_lane([](const Instruction& self, double a) { return on_upper_word(self, a); });
    }
    if (instruction.type == Type::F32) {
      if (const Handler handler = select_approximation(instruction, simd)) return handler;
    }
  }
  return with_float(instruction.type, [&]<class T>() { return select_typed<T>(instruction, simd); });
}

Handler select_rounding(const Instruction& instruction) {
  if (ir::info(instruction.opcode).unit == ir::Unit::Convert)
    return nullptr;  // conversions round in software
  if (instruction.has(Modifier::Rz)) return with_rounding<FE_TOWARDZERO>;
  if (instruction.has(Modifier::Rm)) return with_rounding<FE_DOWNWARD>;
  return instruction.has(Modifier::Rp) ? with_rounding<FE_UPWARD> : nullptr;
}

}  // namespace softwarp::exec
