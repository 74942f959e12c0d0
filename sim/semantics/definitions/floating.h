// Floating-point arithmetic: PTX ISA 9.7.3. The engine sets the rounding mode around these.
#pragma once

#include "sim/semantics/arithmetic/approximations.h"
#include "sim/semantics/definitions/half.h"

namespace softwarp::semantics {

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
template <template <class> class Of, class Compute>
auto on_upper_word(const auto& engine, Compute) {
  return engine.rarely([](Of<double> a) {
    const auto upper = [](Of<double> x) {
      return flush_subnormal(bits_as<double>(bits_in(x) & 0xffffffff00000000));
    };
    const Of<double> result = Compute{}(upper(a));
    return choose(is_nan(a) | is_nan(result), 0x7fffffff00000000ULL, bits_in(upper(result)));
  });
}

inline bool sees_only_upper_word(const Instruction& instruction) {
  return instruction.type == Type::F64 && instruction.has(Modifier::Approx) && instruction.has(Modifier::Ftz);
}

// The hardware multiplies by a reciprocal, which underflows for the largest divisors.
template <class Real>
Real approximate_quotient(Real a, Real b) {
  return choose(magnitude(b) > 0x1p126F, a * signed_zero(b), a / b);
}

// `Doubled` computes twice the result, for the operations that can round up to the least normal number.
template <bool kFlushes, class Compute, class Doubled, class... Floats>
auto flushing(Floats... inputs) {
  if constexpr (!kFlushes) {
    return Compute{}(inputs...);
  } else if constexpr (std::is_null_pointer_v<Doubled>) {
    return flush_subnormal(Compute{}(flush_subnormal(inputs)...));
  } else {
    return flush_result(Compute{}(flush_subnormal(inputs)...), Doubled{}(flush_subnormal(inputs)...));
  }
}

template <class Real, bool kFlushes, bool kSaturates, class Compute, class Doubled, class... Floats>
constexpr auto kSingle = [](Floats... inputs) {
  const Real result = flushing<kFlushes, Compute, Doubled>(inputs...);
  return AnyNan<Real>{kSaturates ? saturate_to_unit(result) : result};
};

// `Compute` with .ftz and .sat around it. No operation on one source has .sat.
template <template <class> class Of, size_t kSources, class Compute, class Doubled = std::nullptr_t>
auto in_single_precision(const Instruction& instruction, const auto& engine, Compute, Doubled = {}) {
  return [&]<size_t... kSource>(std::index_sequence<kSource...>) {
    return with_flag(instruction.has(Modifier::Ftz), [&]<bool kFlushes>() {
      if constexpr (kSources > 1) {
        if (instruction.has(Modifier::Sat))
          return engine.rarely(
              kSingle<Of<float>, kFlushes, true, Compute, Doubled, Repeated<Of<float>, kSource>...>);
      }
      return engine.on_lanes(
          kSingle<Of<float>, kFlushes, false, Compute, Doubled, Repeated<Of<float>, kSource>...>);
    });
  }(std::make_index_sequence<kSources>{});
}

template <template <class> class Of, size_t kSources, class Compute, class Doubled = std::nullptr_t>
auto in_single_or_double(const Instruction& instruction, const auto& engine, Compute compute,
                         Doubled doubled = {}) {
  if (instruction.type == Type::F32)
    return in_single_precision<Of, kSources>(instruction, engine, compute, doubled);
  return [&]<size_t... kSource>(std::index_sequence<kSource...>) {
    return engine.on_lanes(
        [](Repeated<Of<double>, kSource>... inputs) { return passing_nans(Compute{}, inputs...); });
  }(std::make_index_sequence<kSources>{});
}

template <template <class> class Of, class Doubled = std::nullptr_t>
auto in_any_precision(const Instruction& instruction, const auto& engine, auto compute,
                      Doubled doubled = {}) {
  if (has_halves(instruction)) return on_halves<Of, 2>(instruction, engine, compute);
  return in_single_or_double<Of, 2>(instruction, engine, compute, doubled);
}

template <template <class> class Of, bool kMaximum>
auto least_or_greatest(const Instruction& instruction, const auto& engine) {
  if (instruction.type == Type::F64)
    return engine.on_lanes([](Of<double> a, Of<double> b) {
      return choose(is_nan(a), bits_in(choose(is_nan(b), quieted(b), b)), bits_in(extreme<kMaximum>(a, b)));
    });
  if (!instruction.has(Modifier::NaN, Modifier::XorSign)) {
    const auto compute = [](auto a, auto b) { return extreme<kMaximum>(a, b); };
    return has_halves(instruction) ? on_halves<Of, 2>(instruction, engine, compute)
                                   : in_single_precision<Of, 2>(instruction, engine, compute);
  }
  if (has_halves(instruction)) {
    return with_half_format(instruction.type, [&]<class Format>() {
      return engine.per_lane([](const Instruction& self, uint32_t a, uint32_t b) {
        return with_modifiers<Format>(
            self, [&](float x, float y) { return extreme_with_modifiers(self, x, y); }, a, b);
      });
    });
  }
  return engine.per_lane([](const Instruction& self, float a, float b) {
    const bool ftz = self.has(Modifier::Ftz);
    return canonical(
        extreme_with_modifiers(self, ftz ? flush_subnormal(a) : a, ftz ? flush_subnormal(b) : b));
  });
}

template <template <class> class Of>
auto in_single_or_half(const Instruction& instruction, const auto& engine, auto compute) {
  return has_halves(instruction) ? on_halves<Of, 1>(instruction, engine, compute)
                                 : in_single_precision<Of, 1>(instruction, engine, compute);
}

DEFINITION(FAdd) {
  return in_any_precision<Of>(instruction, engine, [](auto a, auto b) { return a + b; });
}

DEFINITION(FSub) {
  return in_any_precision<Of>(instruction, engine, [](auto a, auto b) { return a - b; });
}

DEFINITION(FMul) {
  return in_any_precision<Of>(
      instruction, engine, [](auto a, auto b) { return a * b; }, [](auto a, auto b) { return (a + a) * b; });
}

DEFINITION(Fma) {
  if (has_halves(instruction)) return half_multiply_add<Of>(instruction, engine);
  return in_single_or_double<Of, 3>(
      instruction, engine, [](auto a, auto b, auto c) { return multiply_add(a, b, c); },
      [](auto a, auto b, auto c) { return multiply_add(a + a, b, c + c); });
}

DEFINITION(FDiv) {
  if (instruction.has(Modifier::Approx)) {
    return in_single_precision<Of, 2>(
        instruction, engine, [](auto a, auto b) { return approximate_quotient(a, b); },
        [](auto a, auto b) { return approximate_quotient(a + a, b); });
  }
  return in_single_or_double<Of, 2>(
      instruction, engine, [](auto a, auto b) { return a / b; }, [](auto a, auto b) { return (a + a) / b; });
}

DEFINITION(Rcp) {
  const auto compute = [](auto a) { return 1 / a; };
  if (sees_only_upper_word(instruction)) return on_upper_word<Of>(engine, compute);
  return in_single_or_double<Of, 1>(instruction, engine, compute, [](auto a) { return 2 / a; });
}

DEFINITION(Sqrt) {
  return in_single_or_double<Of, 1>(instruction, engine, [](auto a) { return square_root(a); });
}

DEFINITION(Rsqrt) {
  const auto compute = [](auto a) { return 1 / square_root(a); };
  if (sees_only_upper_word(instruction)) return on_upper_word<Of>(engine, compute);
  return in_single_or_double<Of, 1>(instruction, engine, compute);
}

DEFINITION(FMin) { return least_or_greatest<Of, false>(instruction, engine); }
DEFINITION(FMax) { return least_or_greatest<Of, true>(instruction, engine); }

// A card adds the operand to zero, and its adder leaves a NaN's sign alone.
DEFINITION(FNeg) {
  if (instruction.type != Type::F64)
    return in_single_or_half<Of>(instruction, engine, [](auto a) { return -a; });
  return engine.on_lanes(
      [](Of<double> a) { return choose(is_nan(a), bits_in(quieted(a)), bits_in(a) ^ bits_in(-0.0)); });
}

DEFINITION(FAbs) {
  if (instruction.type != Type::F64)
    return in_single_or_half<Of>(instruction, engine, [](auto a) { return magnitude(a); });
  return engine.on_lanes(
      [](Of<double> a) { return choose(is_nan(a), bits_in(a), bits_in(a) & ~bits_in(-0.0)); });
}

DEFINITION(Copysign) {
  return with_raw_bits(instruction.type, [&]<class T>() {
    return engine.on_lanes([](Of<T> sign, Of<T> rest) {
      constexpr T kSign = T{1} << (kBitsOf<T> - 1);
      return (sign & kSign) | (rest & ~kSign);
    });
  });
}

DEFINITION(Testp) {
  return with_float(instruction.type, [&]<class T>() {
    return engine.per_lane([](const Instruction& testp, T a) { return test_property(testp, a); });
  });
}

// Even without .ftz a sine is flushed, as device_functions.h says of __sinf.
DEFINITION(Sin) {
  return in_single_precision<Of, 1>(instruction, engine, [](auto a) {
    return flush_subnormal(as<float>(approximate::sin(as<double>(a))));
  });
}

DEFINITION(Cos) {
  return in_single_precision<Of, 1>(instruction, engine,
                                    [](auto a) { return as<float>(approximate::cos(as<double>(a))); });
}

DEFINITION(Lg2) {
  return in_single_precision<Of, 1>(instruction, engine,
                                    [](auto a) { return as<float>(approximate::log2(as<double>(a))); });
}

DEFINITION(Ex2) {
  return in_single_or_half<Of>(instruction, engine, [](auto a) { return approximate::exp2(a); });
}

DEFINITION(Tanh) {
  return in_single_or_half<Of>(instruction, engine,
                               [](auto a) { return as<float>(approximate::tanh(as<double>(a))); });
}

}  // namespace softwarp::semantics
