#include "sim/engine/interpreter/arithmetic/half.h"

#include "sim/engine/interpreter/lanes.h"
#include "sim/semantics/arithmetic/approximations.h"
#include "sim/semantics/arithmetic/half.h"

namespace softwarp::engine {
namespace {

template <class>
using Bits = uint32_t;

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
Handler select_typed(HalfOperation operation, const Instruction& instruction, SimdLevel simd) {
  const auto common = [&]<class Semantics>(Semantics semantics) {
    return all_at_once<Format, Semantics>(instruction, simd, +semantics);
  };
  const auto rare = []<class Semantics>(Semantics semantics) {
    return lane_by_lane<Format, Semantics>(+semantics);
  };
  switch (operation) {
    case HalfOperation::Add: return common([](double a, double b) { return a + b; });
    case HalfOperation::Subtract: return common([](double a, double b) { return a - b; });
    case HalfOperation::Multiply: return common([](double a, double b) { return a * b; });
    case HalfOperation::Fma:
      return common([](double a, double b, double c) { return fused_multiply_add(a, b, c); });
    case HalfOperation::Negate: return rare([](double a) { return -a; });
    case HalfOperation::Abs: return rare([](double a) { return std::abs(a); });
    case HalfOperation::Exp2: return rare([](double a) { return approximate::exp2(a); });
    case HalfOperation::Tanh: return rare([](double a) { return approximate::tanh(a); });
    case HalfOperation::Extreme:
      return per_lane([](const Instruction& self, uint32_t a, uint32_t b) {
        return with_modifiers<Format>(
            self, [&](double x, double y) { return extreme_with_modifiers(self, x, y); }, a, b);
      });
  }
  return nullptr;
}

}  // namespace

Handler select_half(HalfOperation operation, const Instruction& instruction, SimdLevel simd) {
  if (instruction.type == Type::F16 || instruction.type == Type::F16x2)
    return select_typed<Half>(operation, instruction, simd);
  return select_typed<BFloat>(operation, instruction, simd);
}

}  // namespace softwarp::engine
