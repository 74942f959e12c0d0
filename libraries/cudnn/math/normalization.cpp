#include "libraries/cudnn/math/normalization.h"

namespace softwarp::libs::cudnn {
namespace {

Array average(const Array& x, const Shape& sizes) { return reduce(x, sizes, CUDNN_REDUCE_TENSOR_AVG); }

}  // namespace

Statistics Statistics::of(const Array& x, const Shape& sizes, double epsilon, bool is_centred) {
  const Array mean = is_centred ? average(x, sizes) : Array::filled(sizes, x.is_double());
  return from(
      mean,
      average(map([](auto value, auto centre) { return (value - centre) * (value - centre); }, x, mean),
              sizes),
      epsilon);
}

Statistics Statistics::from(const Array& mean, const Array& variance, double epsilon) {
  return {mean, map([=](double value) { return 1 / std::sqrt(value + epsilon); }, variance), variance};
}

Array Statistics::unbiased_variance(const Array& x) const {
  const double count = static_cast<double>(x.count()) / static_cast<double>(variance.count());
  return variance * (count / std::max(count - 1, 1.0));
}

Array normalize(const Array& x, const Statistics& statistics, const Array& scale, const Array& bias) {
  return map([](auto value, auto mean, auto inverse, auto factor,
                auto offset) { return ((value - mean) * inverse * factor) + offset; },
             x, statistics.mean, statistics.inverse_deviation, scale, bias ? bias : x.constant(0));
}

// Ioffe and Szegedy (2015), section 3, with the terms collected.
NormalizationGradients normalize_backward(const Array& x, const Statistics& statistics, const Array& scale,
                                          const Array& dy, bool is_centred) {
  const Shape& sizes = statistics.inverse_deviation.sizes();
  const Array normal = normalize(x, statistics, x.constant(1), {});
  const Array scaled = dy * scale;
  const auto gradient = [](auto own, auto mean, auto value, auto correlation, auto inverse) {
    return (own - mean - (value * correlation)) * inverse;
  };
  return {map(gradient, scaled, is_centred ? average(scaled, sizes) : x.constant(0), normal,
              average(scaled * normal, sizes), statistics.inverse_deviation),
          reduce(dy * normal, scale.sizes()), reduce(dy, scale.sizes())};
}

Array softmax(const Array& x, const Shape& sizes, bool takes_log) {
  const Array shifted = x - reduce(x, sizes, CUDNN_REDUCE_TENSOR_MAX);
  const Array powers = map([](auto value) { return std::exp(value); }, shifted);
  if (!takes_log) return map(std::divides(), powers, reduce(powers, sizes));
  return shifted - map([](auto sum) { return std::log(sum); }, reduce(powers, sizes));
}

Array softmax_backward(const Array& y, const Array& dy, const Shape& sizes, bool takes_log) {
  if (!takes_log) return y * (dy - reduce(y * dy, sizes));
  return dy - map([](auto value, auto sum) { return std::exp(value) * sum; }, y, reduce(dy, sizes));
}

}  // namespace softwarp::libs::cudnn
