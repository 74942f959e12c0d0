#include "tests/sim/semantics/oracles/folding_differences.h"

#include <bit>
#include <cmath>

namespace softwarp::oracle {
namespace {

bool has(const Form& form, std::string_view word) { return form.code.find(word) != std::string::npos; }

float float_in(uint64_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); }

bool is_nan(std::string_view type, uint64_t bits) {
  if (type == "f16") return (bits & 0x7fff) > 0x7c00;
  if (type == "bf16") return (bits & 0x7fff) > 0x7f80;
  if (type == "f32") return std::isnan(float_in(bits));
  return type == "f64" && std::isnan(std::bit_cast<double>(bits));
}

bool differ_only_in_nans(std::string_view type, uint64_t a, uint64_t b) {
  if (!type.ends_with("x2")) return a == b || (is_nan(type, a) && is_nan(type, b));
  type.remove_suffix(2);
  return differ_only_in_nans(type, a & 0xffff, b & 0xffff) && differ_only_in_nans(type, a >> 16, b >> 16);
}

// ptxas knows the result without the arithmetic unit, which on a card decides a NaN's bits.
bool is_folded_as_a_move(const Form& form, const Operands& in) {
  if (form.family == "FAbs" || form.family == "FNeg") return true;
  if (form.family == "FMin" || form.family == "FMax") return in[0] == in[1];
  if (form.family == "FMul")
    return form.result == "f32" && (std::abs(float_in(in[0])) == 1 || std::abs(float_in(in[1])) == 1);
  return form.family == "Cvt" && form.result == "f32" &&
         (form.sources[0] == "f32" || form.sources[0] == "bf16");
}

// Each may be as far from the truth as the manual allows: 2 ulps, or for a sine 2^-14.7 within 100 pi.
bool are_both_approximations(const Form& form, const Operands& in, uint64_t a, uint64_t b) {
  if (form.family == "Sin" || form.family == "Cos")
    return std::abs(float_in(in[0])) > 100 * M_PI || std::abs(float_in(a) - float_in(b)) < 0x1p-20;
  return (has(form, ".approx") || has(form, ".full")) && std::max(a, b) - std::min(a, b) <= 2;
}

bool is_slip_of_folding(const Form& form, const Operands& in) {
  // It takes slct's integer for a float, and its rounding misses the least double above a half.
  if (form.family == "Slct")
    return form.sources[2] == "s32" && (in[2] == 0x8000'0000 || is_nan("f32", in[2]));
  return has(form, "cvt.rni") && form.sources[0] == "f64" &&
         std::abs(std::bit_cast<double>(in[0])) == std::nextafter(0.5, 1);
}

}  // namespace

std::string_view explain(const Form& form, const Operands& operands, uint64_t folded, uint64_t computed) {
  if (is_folded_as_a_move(form, operands) && differ_only_in_nans(form.result, folded, computed))
    return "a NaN that ptxas moves without the instruction";
  if (are_both_approximations(form, operands, folded, computed)) return "two approximations";
  if (form.family == "Fns" && (operands[1] > 31 || operands[2] == 0x8000'0000))
    return "fns from beyond bit 31 or by the least integer, which is undefined";
  return is_slip_of_folding(form, operands) ? "ptxas folds against the manual and its own machine code" : "";
}

}  // namespace softwarp::oracle
