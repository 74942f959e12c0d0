// Floating-point instructions against MPFR, which rounds correctly to any precision.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#define MPFR_USE_NO_MACRO  // its macros would outlive our temporaries
#include <mpfr.h>

#include "support/text.h"
#include "tests/unit/property.h"

namespace softwarp::test {
namespace {

using enum ir::Type;
using ir::name_of;
using ir::Type;

constexpr std::array kFloats = {F16, BF16, F32, F64};
constexpr std::array<std::pair<std::string_view, mpfr_rnd_t>, 4> kModes = {
    {{"rn", MPFR_RNDN}, {"rz", MPFR_RNDZ}, {"rm", MPFR_RNDD}, {"rp", MPFR_RNDU}}};

class Number {
 public:
  explicit Number(long double value, int precision = 64) {
    mpfr_init2(value_, precision);
    mpfr_set_ld(value_, value, MPFR_RNDN);
  }
  ~Number() { mpfr_clear(value_); }
  Number(const Number&) = delete;
  Number& operator=(const Number&) = delete;
  mpfr_ptr get() { return value_; }

 private:
  mpfr_t value_;
};

// Rounds what `compute` gives once, to the precision and the range of `type`.
double rounded(Type type, mpfr_rnd_t mode, const std::function<int(mpfr_ptr)>& compute) {
  const auto [exponent_bits, fraction_bits] = fields_of(type);
  Number result(0, fraction_bits + 1);
  const int inexact = compute(result.get());
  const int largest = 1 << (exponent_bits - 1);
  mpfr_set_emax(largest);
  mpfr_set_emin(3 - largest - fraction_bits);
  mpfr_subnormalize(result.get(), mpfr_check_range(result.get(), inexact, mode), mode);
  mpfr_set_emax(mpfr_get_emax_max());
  mpfr_set_emin(mpfr_get_emin_min());
  return mpfr_get_d(result.get(), MPFR_RNDN);
}

double rounded(Type type, mpfr_rnd_t mode, long double value) {
  return rounded(type, mode, [&](mpfr_ptr out) { return mpfr_set(out, Number(value).get(), mode); });
}

double flushed(Type type, double value) {
  return std::abs(value) < value_of(type, uint64_t{1} << fields_of(type).fraction) ? std::copysign(0, value)
                                                                                   : value;
}
double saturated(double value) { return value > 0 ? std::min(value, 1.0) : 0; }

struct Arithmetic {
  std::string_view name;
  size_t sources;
  int (*compute)(mpfr_ptr out, mpfr_ptr a, mpfr_ptr b, mpfr_ptr c, mpfr_rnd_t);
};

constexpr std::array<Arithmetic, 7> kArithmetic = {{
    {"add", 2, [](auto* out, auto* a, auto* b, auto*, auto mode) { return mpfr_add(out, a, b, mode); }},
    {"sub", 2, [](auto* out, auto* a, auto* b, auto*, auto mode) { return mpfr_sub(out, a, b, mode); }},
    {"mul", 2, [](auto* out, auto* a, auto* b, auto*, auto mode) { return mpfr_mul(out, a, b, mode); }},
    {"fma", 3, [](auto* out, auto* a, auto* b, auto* c, auto mode) { return mpfr_fma(out, a, b, c, mode); }},
    {"div", 2, [](auto* out, auto* a, auto* b, auto*, auto mode) { return mpfr_div(out, a, b, mode); }},
    {"sqrt", 1, [](auto* out, auto* a, auto*, auto*, auto mode) { return mpfr_sqrt(out, a, mode); }},
    {"rcp", 1, [](auto* out, auto* a, auto*, auto*, auto mode) { return mpfr_ui_div(out, 1, a, mode); }},
}};

uint64_t reference(const Arithmetic& operation, Type type, mpfr_rnd_t mode, std::string_view modifiers,
                   const Inputs& in) {
  const auto flush = [&](double x) { return modifiers.starts_with(".ftz") ? flushed(type, x) : x; };
  const auto input = [&](size_t i) { return flush(value_of(type, in[i])); };
  const double result = flush(rounded(type, mode, [&](mpfr_ptr out) {
    return operation.compute(out, Number(input(0)).get(), Number(input(1)).get(), Number(input(2)).get(),
                             mode);
  }));
  return bits_of(type, modifiers.ends_with(".sat") ? saturated(result) : result);
}

void check(const Arithmetic& operation, Type type, const std::pair<std::string_view, mpfr_rnd_t>& mode,
           std::string_view modifiers = "") {
  expect_equal({text("{}.{}{}.{}", operation.name, mode.first, modifiers, name_of(type)), type,
                std::vector(operation.sources, type)},
               [&](const Inputs& in) { return reference(operation, type, mode.second, modifiers, in); });
}

TEST(FloatInstructions, ArithmeticIsCorrectlyRounded) {
  for (const Arithmetic& operation : kArithmetic) {
    for (const auto& mode : kModes) {
      check(operation, F32, mode);
      check(operation, F32, mode, ".ftz");
      check(operation, F64, mode);
    }
  }
}

TEST(FloatInstructions, HalvesAndSaturation) {
  for (const Arithmetic& operation : std::span(kArithmetic).first(4)) {
    for (const std::string_view modifiers : {"", ".ftz", ".sat", ".ftz.sat"}) {
      check(operation, F32, kModes[0], modifiers);
      check(operation, F16, kModes[0], modifiers);
    }
    check(operation, BF16, kModes[0]);
    for (const Type type : {F16, BF16}) {
      expect_that(
          {text("{}.rn.{}x2", operation.name, name_of(type)), B32, std::vector(operation.sources, B32)},
          [&](const Inputs& in, uint64_t result) {
            return std::ranges::all_of(std::array{0, 16}, [&](int shift) {
              const uint64_t expected =
                  reference(operation, type, MPFR_RNDN, "", {in[0] >> shift, in[1] >> shift, in[2] >> shift});
              return (result >> shift & 0xffff) == (std::isnan(value_of(type, expected)) ? 0x7fff : expected);
            });
          });
    }
  }
}

TEST(FloatInstructions, NanResultsAreCanonical) {
  expect_that({"add.f32", F32, {F32, F32}}, [](const Inputs&, uint64_t result) {
    return !std::isnan(value_of(F32, result)) || result == 0x7fffffff;
  });
}

TEST(FloatInstructions, SignsAndExtremes) {
  for (const Type t : kFloats) {
    const auto check_values = [&](std::string_view name, size_t sources, double (*expected)(double, double)) {
      expect_equal({text("{}.{}", name, name_of(t)), t, std::vector(sources, t)}, [&](const Inputs& in) {
        return bits_of(t, expected(value_of(t, in[0]), value_of(t, in[1])));
      });
    };
    check_values("abs", 1, [](double a, double) { return std::abs(a); });
    check_values("neg", 1, [](double a, double) { return -a; });
    // MPFR's min and max treat NaNs and signed zeros as PTX's do.
    check_values("min", 2, [](double a, double b) {
      return rounded(F64, MPFR_RNDN, [&](mpfr_ptr out) {
        return mpfr_min(out, Number(a).get(), Number(b).get(), MPFR_RNDN);
      });
    });
    check_values("max", 2, [](double a, double b) {
      return rounded(F64, MPFR_RNDN, [&](mpfr_ptr out) {
        return mpfr_max(out, Number(a).get(), Number(b).get(), MPFR_RNDN);
      });
    });
    if (t == F32 || t == F64)
      check_values("copysign", 2, [](double a, double b) { return std::copysign(b, a); });
    if (t == F64) continue;
    check_values("max.NaN.xorsign.abs", 2, [](double a, double b) {
      return std::isunordered(a, b) ? NAN
                                    : std::copysign(std::max(std::abs(a), std::abs(b)),
                                                    std::signbit(a) != std::signbit(b) ? -1 : 1);
    });
  }
}

TEST(FloatInstructions, Comparisons) {
  // Whether each is true of less, equal, greater and unordered.
  const std::vector<std::pair<std::string, std::string>> relations = {
      {"eq", "0100"},  {"ne", "1010"},  {"lt", "1000"},  {"le", "1100"},  {"gt", "0010"},
      {"ge", "0110"},  {"equ", "0101"}, {"neu", "1011"}, {"ltu", "1001"}, {"leu", "1101"},
      {"gtu", "0011"}, {"geu", "0111"}, {"num", "1110"}, {"nan", "0001"}};
  for (const auto& [relation, truths] : relations) {
    for (const auto& [t, ftz] : std::vector<std::pair<Type, bool>>{
             {F16, false}, {F16, true}, {BF16, false}, {F32, false}, {F32, true}, {F64, false}}) {
      expect_equal({text("setp.{}{}.{}", relation, ftz ? ".ftz" : "", name_of(t)), Pred, {t, t}},
                   [&](const Inputs& in) {
                     const double a = ftz ? flushed(t, value_of(t, in[0])) : value_of(t, in[0]);
                     const double b = ftz ? flushed(t, value_of(t, in[1])) : value_of(t, in[1]);
                     return truths[std::isunordered(a, b) ? 3 : (a > b) + (a >= b)] - '0';
                   });
    }
  }
}

TEST(FloatInstructions, ConversionsRoundCorrectly) {
  for (const auto& [name, mode] : kModes) {
    for (const Type to : kFloats) {
      for (const Type from : {U8, S8, U16, S16, U32, S32, U64, S64, F16, BF16, F32, F64}) {
        expect_equal(
            {text("cvt.{}.{}.{}", name, name_of(to), name_of(from)), to, {from}}, [&](const Inputs& in) {
              return bits_of(to,
                             rounded(to, mode,
                                     ir::is_float(from) ? value_of(from, in[0])
                                                        : static_cast<long double>(integer_of(from, in[0]))));
            });
      }
    }
  }
  expect_equal({"cvt.sat.f32.f32", F32, {F32}},
               [](const Inputs& in) { return bits_of(F32, saturated(value_of(F32, in[0]))); });
  expect_equal({"cvt.rn.ftz.f32.f64", F32, {F64}}, [](const Inputs& in) {
    return bits_of(F32, flushed(F32, rounded(F32, MPFR_RNDN, value_of(F64, in[0]))));
  });
  expect_equal({"cvt.rn.satfinite.f16.f32", F16, {F32}}, [](const Inputs& in) {
    return bits_of(F16, std::clamp(rounded(F16, MPFR_RNDN, value_of(F32, in[0])), -65504.0, 65504.0));
  });
}

TEST(FloatInstructions, ConversionsToIntegersClamp) {
  for (const auto& [name, mode] : kModes) {
    for (const Type from : kFloats) {
      const auto integral = [&](uint64_t bits) {
        return rounded(F64, mode, [&](mpfr_ptr out) {
          return mpfr_rint(out, Number(value_of(from, bits)).get(), mode);
        });
      };
      expect_equal({text("cvt.{0}i.{1}.{1}", name, name_of(from)), from, {from}},
                   [&](const Inputs& in) { return bits_of(from, integral(in[0])); });
      for (const Type to : {U8, S16, U32, S32, U64, S64}) {
        expect_equal({text("cvt.{}i.{}.{}", name, name_of(to), name_of(from)), to, {from}},
                     [&](const Inputs& in) -> uint64_t {
                       const uint64_t top_bit = uint64_t{1} << ((8 * ir::size_of(to)) - 1);
                       const long double value = integral(in[0]);
                       if (std::isnan(value)) return from == F64 || ir::size_of(to) == 8 ? top_bit : 0;
                       const auto least =
                           static_cast<long double>(integer_of(to, ir::is_signed(to) ? top_bit : 0));
                       return static_cast<__int128_t>(std::clamp(value, least, least + (2.0L * top_bit) - 1));
                     });
      }
    }
  }
}

// The bounds are the manual's. Infinities, zeros and NaNs must be exact.
TEST(FloatInstructions, ApproximationsStayWithinTheirBounds) {
  struct Approximation {
    std::string name;
    int (*exact)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
    double (*bound)(double input, double exact);
  };
  const auto for_angles = [](double x, double) {
    return std::abs(x) <= 2 * M_PI ? std::exp2(-20.5) : std::abs(x) <= 100 * M_PI ? std::exp2(-14.7) : 2;
  };
  const std::vector<Approximation> approximations = {
      {"sin", mpfr_sin, for_angles},
      {"cos", mpfr_cos, for_angles},
      {"ex2", mpfr_exp2, [](double, double y) { return std::ldexp(2, std::max(std::ilogb(y), -126) - 23); }},
      {"lg2", mpfr_log2, [](double, double y) { return 0x1p-22 * std::max(std::abs(y), 1.0); }},
      {"tanh", mpfr_tanh, [](double, double y) { return 0x1p-11 * std::abs(y); }},
      {"sqrt", mpfr_sqrt, [](double, double y) { return 0x1p-23 * y; }},
      {"rsqrt",
       [](mpfr_ptr out, mpfr_srcptr a, mpfr_rnd_t mode) {
         return mpfr_zero_p(a) ? mpfr_ui_div(out, 1, a, mode) : mpfr_rec_sqrt(out, a, mode);
       },
       [](double, double y) { return std::exp2(-22.9) * y; }},
  };
  for (const Approximation& each : approximations) {
    expect_that({each.name + ".approx.f32", F32, {F32}}, [&](const Inputs& in, uint64_t result) {
      const double x = value_of(F32, in[0]);
      const double exact =
          rounded(F64, MPFR_RNDN, [&](mpfr_ptr out) { return each.exact(out, Number(x).get(), MPFR_RNDN); });
      const double nearest = rounded(F32, MPFR_RNDN, exact);
      if (std::isnan(exact)) return std::isnan(value_of(F32, result));
      if (std::isinf(nearest) || x == 0 || std::isinf(x)) return result == bits_of(F32, nearest);
      return std::abs(value_of(F32, result) - exact) <= each.bound(x, exact);
    });
  }
}

}  // namespace
}  // namespace softwarp::test
