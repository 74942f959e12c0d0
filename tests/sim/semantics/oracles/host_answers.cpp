#include "tests/sim/semantics/oracles/host_answers.h"

#include <numbers>

#include <boost/math/special_functions/erf.hpp>

namespace softwarp::oracle {
namespace {

constexpr Exact kPi = std::numbers::pi_v<Exact>;
constexpr Exact kInfinity = std::numeric_limits<Exact>::infinity();
constexpr Exact kNan = std::numeric_limits<Exact>::quiet_NaN();

// e to the power of factor times x squared, without the error of rounding the square.
Exact exp_of_square(Exact x, Exact factor) {
  const Exact square = x * x;
  return std::exp(factor * square) * (1 + (factor * std::fma(x, x, -square)));
}

}  // namespace

Exact length(std::initializer_list<Exact> parts) {
  Exact sum = 0;
  for (const Exact part : parts) {
    if (std::isinf(part)) return kInfinity;
    sum += part * part;
  }
  return std::sqrt(sum);
}

Exact sine_pi(Exact x) {
  const Exact turned = std::remainder(x, 2.0L);
  return std::sin(kPi * (std::abs(turned) > 0.5 ? std::copysign(1.0L, turned) - turned : turned));
}

Exact cosine_pi(Exact x) { return sine_pi(0.5L - std::abs(std::remainder(x, 2.0L))); }

Exact inverse_erf(Exact x) {
  if (std::abs(x) < 1) return boost::math::erf_inv(x);
  return std::abs(x) == 1 ? x * kInfinity : kNan;
}

Exact inverse_erfc(Exact x) {
  if (x > 0 && x < 2) return boost::math::erfc_inv(x);
  return x == 0 || x == 2 ? (1 - x) * kInfinity : kNan;
}

// From 50 on by the asymptotic series: DLMF 7.12.1.
Exact scaled_erfc(Exact x) {
  if (x < -50) return kInfinity;
  if (x < 50) return exp_of_square(x, 1) * std::erfc(x);
  Exact sum = 0;
  Exact term = 1;
  for (int k = 1; k < 12; ++k) {
    sum += term;
    term *= (1 - (2 * k)) / (2 * x * x);
  }
  return sum / (x * std::sqrt(kPi));
}

Exact normal_share(Exact x) {
  if (x < -100) return 0;
  const Exact scaled = -x / std::sqrt(2.0L);
  return (x < 0 ? scaled_erfc(scaled) * exp_of_square(x, -0.5) : std::erfc(scaled)) / 2;
}

// By the series of DLMF 10.25.2, whose terms have one sign.
Exact modified_bessel(int order, Exact x) {
  if (std::abs(x) > 800) return order == 0 ? kInfinity : x * kInfinity;
  Exact term = order == 0 ? 1 : x / 2;
  Exact sum = term;
  for (int k = 1; std::abs(term) > std::abs(sum) * 1e-22L; ++k) {
    term = term * (x / 2) * (x / 2) / (k * (k + order));
    sum += term;
  }
  return std::isnan(x) ? x : sum;
}

}  // namespace softwarp::oracle
