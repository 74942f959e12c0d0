#include "libraries/cudnn/math/pointwise.h"

#include <numbers>
#include <random>

namespace softwarp::libs::cudnn {
namespace {

constexpr double kGeluSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi, kGeluCubic = 0.044715;

double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }
double gelu_tanh(double x) { return std::tanh(kGeluSlope * (x + (kGeluCubic * x * x * x))); }

using Unary = double (*)(double, const Pointwise&);
using Binary = double (*)(double, double);

// For a backward mode, the derivative.
Unary unary_of(cudnnPointwiseMode_t mode) {
#define CASE(name, ...)        \
  case CUDNN_POINTWISE_##name: \
    return [](double x, [[maybe_unused]] const Pointwise& p) -> double { return __VA_ARGS__; }
  switch (mode) {
    CASE(ABS, std::abs(x));
    CASE(CEIL, std::ceil(x));
    CASE(COS, std::cos(x));
    CASE(EXP, std::exp(x));
    CASE(FLOOR, std::floor(x));
    CASE(LOG, std::log(x));
    CASE(NEG, -x);
    CASE(RSQRT, 1 / std::sqrt(x));
    CASE(SIN, std::sin(x));
    CASE(SQRT, std::sqrt(x));
    CASE(TAN, std::tan(x));
    CASE(ERF, std::erf(x));
    CASE(RECIPROCAL, 1 / x);
    CASE(LOGICAL_NOT, x == 0);
    CASE(RELU_FWD, std::isnan(x) && p.propagates_nan ? x
                   : x > p.lower_clip
                       ? std::min(x, p.upper_clip)
                       : p.lower_clip + (p.slope_below == 0 ? 0 : p.slope_below * (x - p.lower_clip)));
    CASE(RELU_BWD, x > p.lower_clip ? static_cast<double>(x < p.upper_clip) : p.slope_below);
    CASE(TANH_FWD, std::tanh(x));
    CASE(TANH_BWD, 1 - std::pow(std::tanh(x), 2));
    CASE(SIGMOID_FWD, sigmoid(x));
    CASE(SIGMOID_BWD, sigmoid(x) * sigmoid(-x));
    CASE(ELU_FWD, x > 0 ? x : p.elu_alpha * std::expm1(x));
    CASE(ELU_BWD, x > 0 ? 1 : p.elu_alpha * std::exp(x));
    CASE(GELU_FWD, x * normal_cdf(x));
    CASE(GELU_BWD, normal_cdf(x) + (x * std::exp(-x * x / 2) * kGeluSlope / 2));
    CASE(GELU_APPROX_TANH_FWD, x * (1 + gelu_tanh(x)) / 2);
    CASE(GELU_APPROX_TANH_BWD,
         (1 + gelu_tanh(x) +
          (x * (1 - std::pow(gelu_tanh(x), 2)) * kGeluSlope * (1 + (3 * kGeluCubic * x * x)))) /
             2);
    CASE(SOFTPLUS_FWD,
         (std::max(p.softplus_beta * x, 0.0) + std::log1p(std::exp(-std::abs(p.softplus_beta * x)))) /
             p.softplus_beta);
    CASE(SOFTPLUS_BWD, sigmoid(p.softplus_beta * x));
    CASE(SWISH_FWD, x * sigmoid(p.swish_beta * x));
    CASE(SWISH_BWD, sigmoid(p.swish_beta * x) * (1 + (p.swish_beta * x * sigmoid(-p.swish_beta * x))));
    default: return nullptr;
  }
#undef CASE
}

Binary binary_of(cudnnPointwiseMode_t mode) {
#define CASE(name, ...) \
  case CUDNN_POINTWISE_##name: return [](double x, double y) -> double { return __VA_ARGS__; }
  switch (mode) {
    CASE(ADD_SQUARE, x + (y * y));
    CASE(DIV, x / y);
    CASE(MAX, std::isnan(y) ? y : std::max(x, y));
    CASE(MIN, std::isnan(y) ? y : std::min(x, y));
    CASE(MOD, std::fmod(x, y));
    CASE(POW, std::pow(x, y));
    CASE(ATAN2, std::atan2(x, y));
    CASE(CMP_EQ, x == y);
    CASE(CMP_NEQ, x != y);
    CASE(CMP_GT, x > y);
    CASE(CMP_GE, x >= y);
    CASE(CMP_LT, x < y);
    CASE(CMP_LE, x <= y);
    CASE(LOGICAL_AND, x != 0 && y != 0);
    CASE(LOGICAL_OR, x != 0 || y != 0);
    default: return nullptr;
  }
#undef CASE
}

}  // namespace

Array Pointwise::operator()(const Array& x, const Array& other) const {
  if (mode == CUDNN_POINTWISE_IDENTITY) return x;
  if (const Unary unary = unary_of(mode)) {
    if (!other) return map([&](double value) { return unary(value, *this); }, x);
    return map([&](double value, double gradient) { return unary(value, *this) * gradient; }, x, other);
  }
  demand(static_cast<bool>(other), "a pointwise operation lacks its second input", kInvalid);
  if (mode == CUDNN_POINTWISE_ADD) return x + other;
  if (mode == CUDNN_POINTWISE_SUB) return x - other;
  if (mode == CUDNN_POINTWISE_MUL) return x * other;
  const Binary binary = binary_of(mode);
  if (!binary) lack(text("the pointwise mode {}", static_cast<int>(mode)));
  return map(binary, x, other);
}

Array uniform_noise(const Shape& sizes, bool is_double, uint64_t seed, uint64_t stream) {
  std::seed_seq words{seed, seed >> 32, stream, stream >> 32};
  std::mt19937 generator(words);
  std::vector<double> values(count_of(sizes));
  // With 24 bits, a float holds it exactly.
  for (double& value : values) value = std::ldexp(static_cast<double>(generator() >> 8), -24);
  return Array::of(sizes, is_double, values);
}

}  // namespace softwarp::libs::cudnn
