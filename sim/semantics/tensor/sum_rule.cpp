#include "sim/semantics/tensor/sum_rule.h"

#include <cmath>

#include "sim/semantics/arithmetic/half_formats.h"

namespace softwarp::semantics {
namespace {

int exponent_of(double value, int least) { return std::max(std::ilogb(value), least); }

double cut_below(double value, int exponent) {
  return std::ldexp(std::trunc(std::ldexp(value, -exponent)), exponent);
}

}  // namespace

// A double holds each product, and the sum of the terms once they are cut.
float aligned_sum(const SumRule& rule, std::span<const float> a, std::span<const float> b, float c) {
  double unaligned = c;
  for (size_t k = 0; k < a.size(); ++k) unaligned += double{a[k]} * b[k];
  if (!std::isfinite(unaligned)) return static_cast<float>(unaligned);

  int largest = rule.least_alignment();
  if (c != 0) largest = std::max(largest, exponent_of(c, rule.least_c()));
  for (size_t k = 0; k < a.size(); ++k) {
    if (a[k] != 0 && b[k] != 0)
      largest = std::max(largest, exponent_of(a[k], rule.least_a) + exponent_of(b[k], rule.least_b));
  }
  double sum = cut_below(c, largest - rule.sum_bits);
  for (size_t k = 0; k < a.size(); ++k) sum += cut_below(double{a[k]} * b[k], largest - rule.sum_bits);
  if (sum == 0) return 0;

  const double result = rule.is_half ? Half::widen(Half::narrow(sum))
                                     : cut_below(sum, exponent_of(sum, rule.least_c()) - rule.result_bits);
  return result == 0 ? 0 : static_cast<float>(result);
}

}  // namespace softwarp::semantics
