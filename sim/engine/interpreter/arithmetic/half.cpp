// Half-precision arithmetic: PTX ISA 9.7.4. It is done in double, which has enough bits to spare that
// rounding a second time changes nothing.
#include "sim/semantics/arithmetic/approximations.h"
#include "sim/semantics/arithmetic/float_rules.h"
#include "sim/semantics/arithmetic/half_formats.h"
#include "sim/engine/interpreter/lanes.h"
#include "sim/engine/interpreter/handlers.h"

namespace softwarp::exec {
namespace {

using ir::Instruction;

template <class>
using Bits = uint32_t;

// The product is exact but the sum may not be. Rounding it to odd keeps that fact for the final rounding.
double fused_multiply_add(double a, double b, double c) {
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

template <class Format, class Semantics, class... Inputs>
Handler lane_by_lane(double (* /*signature*/)(Inputs...)) {
  return per_lane([](const Instruction& self, Bits<Inputs>... inputs) {
    return with_modifiers<Format>(self, Semantics{}, inputs...);
  });
}

template <class Format, class Semantics, class... Inputs>
Handler all_at_once(const Instruction& instruction, SimdLevel simd, double (*signature)(Inputs...)) {
  if (instruction.has(Modifier::Ftz, Modifier::Sat, Modifier::Relu))
    return lane_by_lane<Format, Semantics>(signature);
  if (ir::size_of(instruction.type) == 2) {
    return vectorized(
        simd, [](Bits<Inputs>... inputs) { return Format::narrow(Semantics{}(Format::widen(inputs)...)); });
  }
  return vectorized(simd, [](Bits<Inputs>... inputs) {
    return Format::narrow(Semantics{}(Format::widen(inputs)...)) |
           Format::narrow(Semantics{}(Format::widen(inputs >> 16)...)) << 16;
  });
}

template <class Format>
Handler select_typed(const Instruction& instruction, SimdLevel simd) {
  const auto common = [&]<class Semantics>(Semantics semantics) {
    return all_at_once<Format, Semantics>(instruction, simd, +semantics);
  };
  const auto rare = []<class Semantics>(Semantics semantics) {
    return lane_by_lane<Format, Semantics>(+semantics);
  };
  switch (instruction.opcode) {
    case Opcode::FAdd: return common([](double a, double b) { return a + b; });
    case Opcode::FSub: return common([](double a, double b) { return a - b; });
    case Opcode::FMul: return common([](double a, double b) { return a * b; });
    case Opcode::Fma: return common([](double a, double b, double c) { return fused_multiply_add(a, b, c); });
    case Opcode::FNeg: return rare([](double a) { return -a; });
    case Opcode::FAbs: return rare([](double a) { return std::abs(a); });
    case Opcode::Ex2: return rare([](double a) { return approximate::exp2(a); });
    case Opcode::Tanh: return rare([](double a) { return approximate::tanh(a); });
    case Opcode::FMin:
    case Opcode::FMax:
      return per_lane([](const Instruction& self, uint32_t a, uint32_t b) {
        return with_modifiers<Format>(
            self, [&](double x, double y) { return extreme_with_modifiers(self, x, y); }, a, b);
      });
    default: return nullptr;
  }
}

}  // namespace

Handler select_half(const Instruction& instruction, SimdLevel simd) {
  switch (instruction.type) {
    case Type::F16:
    case Type::F16x2: return select_typed<Half>(instruction, simd);
    case Type::BF16:
    case Type::BF16x2: return select_typed<BFloat>(instruction, simd);
    default: return nullptr;
  }
}

}  // namespace softwarp::exec
