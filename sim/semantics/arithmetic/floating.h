// Single and double precision on one lane: PTX ISA 9.7.3.
#pragma once

#include "sim/semantics/arithmetic/float_rules.h"
#include "sim/semantics/lane_types.h"

namespace softwarp::semantics {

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
inline double on_upper_word(const Instruction& instruction, double a) {
  constexpr uint64_t kUpperWord = 0xffffffff00000000;
  const auto upper = [](double x) { return std::bit_cast<double>(std::bit_cast<uint64_t>(x) & kUpperWord); };
  const double input = flush_subnormal(upper(a));
  const double result = 1 / (instruction.opcode == Opcode::Rsqrt ? std::sqrt(input) : input);
  if (std::isnan(a) || std::isnan(result)) return std::bit_cast<double>(0x7fffffff00000000);
  return flush_subnormal(upper(result));
}

// The hardware multiplies by a reciprocal, which underflows for the largest divisors.
inline float approximate_quotient(float a, float b) {
  return std::abs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b;
}

}  // namespace softwarp::semantics
