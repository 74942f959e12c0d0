// Half precision on one lane: PTX ISA 9.7.4. It is done in double, which has enough bits to spare that
// rounding a second time changes nothing.
#pragma once

#include "sim/semantics/arithmetic/float_rules.h"
#include "sim/semantics/arithmetic/half_formats.h"
#include "sim/semantics/lane_types.h"

namespace softwarp::semantics {

// The product is exact but the sum may not be. Rounding it to odd keeps that fact for the final rounding.
inline double fused_multiply_add(double a, double b, double c) {
  const double product = a * b;
  const double sum = product + c;
  const double c_part = sum - product;
  const double error = (product - (sum - c_part)) + (c - c_part);
  const auto bits = std::bit_cast<uint64_t>(sum);
  const uint64_t truncated = (error < 0) != (sum < 0) ? bits - 1 : bits;
  return std::abs(error) > 0 ? std::bit_cast<double>(truncated | 1) : sum;
}

template <class Format, class Compute, class... Inputs>
uint32_t with_modifiers(const Instruction& instruction, Compute compute, Inputs... inputs) {
  const auto flushed = [&](double x) {
    return instruction.has(Modifier::Ftz) ? flush_subnormal(x, Format::kLeastNormal) : x;
  };
  const auto element = [&](unsigned shift) {
    double result =
        flushed(Format::widen(Format::narrow(compute(flushed(Format::widen(inputs >> shift))...))));
    if (instruction.has(Modifier::Sat)) result = saturate_to_unit(result);
    return Format::narrow(instruction.has(Modifier::Relu) ? relu(result) : result) << shift;
  };
  return ir::size_of(instruction.type) == 4 ? element(0) | element(16) : element(0);
}

}  // namespace softwarp::semantics
