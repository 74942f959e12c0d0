// Half precision: PTX ISA 9.7.4. It is done in single precision, which has enough bits to spare that rounding
// a second time changes nothing.
#pragma once

#include "sim/semantics/arithmetic/float_rules.h"
#include "sim/semantics/arithmetic/half_formats.h"
#include "sim/semantics/definitions/definition.h"

namespace softwarp::semantics {

inline bool has_halves(const Instruction& instruction) {
  return instruction.type != Type::F32 && instruction.type != Type::F64;
}

// The product is exact but the sum may not be. Rounding it to odd keeps that fact for the final rounding.
template <class Real>
Real multiply_add_to_odd(Real a, Real b, Real c) {
  const Real product = a * b;
  const Real sum = product + c;
  const Real c_part = sum - product;
  const Real error = (product - (sum - c_part)) + (c - c_part);
  const auto truncated = choose((error < 0) ^ (sum < 0), bits_in(sum) - 1, bits_in(sum));
  return choose(magnitude(error) > 0, bits_as<Element<Real>>(truncated | 1), sum);
}

template <class Format, class Compute, class... Inputs>
uint32_t with_modifiers(const Instruction& instruction, Compute compute, Inputs... inputs) {
  const auto read = [&](uint32_t bits) {
    const float x = float_of<Format>(bits);
    return instruction.has(Modifier::Ftz) ? flush_subnormal(x, static_cast<float>(Format::kLeastNormal)) : x;
  };
  const auto element = [&](unsigned shift) {
    float result = read(rounded_to<Format>(compute(read(inputs >> shift)...)));
    if (instruction.has(Modifier::Sat)) result = saturate_to_unit(result);
    return rounded_to<Format>(instruction.has(Modifier::Relu) ? relu(result) : result) << shift;
  };
  return ir::size_of(instruction.type) == 4 ? element(0) | element(16) : element(0);
}

auto with_half_format(Type type, auto select) {
  return type == Type::F16 || type == Type::F16x2 ? select.template operator()<Half>()
                                                  : select.template operator()<BFloat>();
}

template <class T, size_t>
using Repeated = T;

// `Compute` takes as many floats as there are indices.
template <template <class> class Of, class Format, class Compute, size_t... kSource>
auto in_half_format(const Instruction& instruction, const auto& engine, Compute,
                    std::index_sequence<kSource...>) {
  if (instruction.has(Modifier::Ftz, Modifier::Sat, Modifier::Relu)) {
    return engine.per_lane([](const Instruction& self, Repeated<uint32_t, kSource>... inputs) {
      return with_modifiers<Format>(self, Compute{}, inputs...);
    });
  }
  static constexpr auto kOne = [](Repeated<Of<uint32_t>, kSource>... inputs) {
    return rounded_to<Format>(Compute{}(float_of<Format>(inputs)...));
  };
  if (ir::size_of(instruction.type) == 2) return engine.on_lanes(kOne);
  return engine.on_lanes([](Repeated<Of<uint32_t>, kSource>... inputs) {
    return kOne(inputs...) | kOne((inputs >> 16)...) << 16;
  });
}

template <template <class> class Of, size_t kSources>
auto on_halves(const Instruction& instruction, const auto& engine, auto compute) {
  return with_half_format(instruction.type, [&]<class Format>() {
    return in_half_format<Of, Format>(instruction, engine, compute, std::make_index_sequence<kSources>{});
  });
}

// A product of two bfloat16s can leave the range of floats.
template <template <class> class Of>
auto half_multiply_add(const Instruction& instruction, const auto& engine) {
  return with_half_format(instruction.type, [&]<class Format>() {
    using Real = std::conditional_t<std::is_same_v<Format, Half>, float, double>;
    const auto compute = [](auto a, auto b, auto c) {
      return multiply_add_to_odd(as<Real>(a), as<Real>(b), as<Real>(c));
    };
    return in_half_format<Of, Format>(instruction, engine, compute, std::make_index_sequence<3>{});
  });
}

}  // namespace softwarp::semantics
