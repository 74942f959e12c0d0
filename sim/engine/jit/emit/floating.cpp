#include <array>

#include "sim/engine/jit/emit/arithmetic.h"
#include "support/bits.h"

namespace softwarp::jit {
namespace {

using ir::Instruction;
using ir::Modifier;
using ir::Type;

uint64_t sign_bit(const Value& value) { return uint64_t{1} << (value.type.bits - 1); }

// LLVM may change a NaN's sign or payload when it simplifies, as x * -1 into -x. It cannot see through this.
Value opaque(const Value& real) { return real.intrinsic("arithmetic.fence"); }

// Zero, with the sign of `real`, where `judged` has none of `exponent_bits`.
Value flushed(const Value& real, const Value& judged, uint64_t exponent_bits) {
  const Value bits = real.as_integer();
  return (judged.as_integer() & exponent_bits).compare("eq", 0).choose(bits & sign_bit(bits), bits).as_real();
}

Value flushed(const Value& real) { return flushed(real, real, 0x7f800000); }

Value saturated(const Value& real) {
  const Value positive = real.compare("ogt", real.like_real(0)).choose(real, real.like_real(0));
  return positive.compare("olt", real.like_real(1)).choose(positive, real.like_real(1));
}

Value extreme(const Value& a, const Value& b, bool is_maximum) {
  const Value if_equal = a.as_integer().apply(is_maximum ? "and" : "or", b.as_integer()).as_real();
  const Value if_different = (a.compare(is_maximum ? "ogt" : "olt", b) | b.compare("uno", b)).choose(a, b);
  Value result = a.compare("oeq", b).choose(if_equal, if_different);
  if (a.type.bits == 32) return result;
  constexpr uint64_t kQuiet = uint64_t{1} << 51;
  const Value bits = b.as_integer();
  return result.compare("uno", result).choose((bits | bits.like(kQuiet)).as_real(), result);
}

Value divide(const Instruction& div, const Value& a, const Value& b) {
  Value quotient = a.apply("fdiv", b);
  if (!div.has(Modifier::Approx)) return quotient;
  const Value zero = (b.as_integer() & sign_bit(b)).as_real();
  return b.intrinsic("fabs").compare("ogt", b.like_real(0x1p126)).choose(a.apply("fmul", zero), quotient);
}

Value rounded(const Instruction& cvt, const Value& real) {
  if (cvt.has(Modifier::Rni)) return real.intrinsic("roundeven");
  if (cvt.has(Modifier::Rzi)) return real.intrinsic("trunc");
  if (cvt.has(Modifier::Rmi)) return real.intrinsic("floor");
  return cvt.has(Modifier::Rpi) ? real.intrinsic("ceil") : real;
}

Value to_integer(const Value& real, bool is_signed) {
  const Value least = real.like_real(is_signed ? -0x1p31 : 0);
  const Value is_beyond = real.compare("oge", real.like_real(is_signed ? 0x1p31 : 0x1p32));
  const Value inside = (real.compare("ogt", least) & ~is_beyond)
                           .choose(real, least)
                           .convert(is_signed ? "fptosi" : "fptoui", {32, real.type.count});
  const Value clamped = is_beyond.choose(inside.like(low_bits(is_signed ? 31 : 32)), inside);
  return real.compare("uno", real).choose(inside.like(real.type.bits == 64 ? sign_bit(inside) : 0), clamped);
}

std::string_view relation_of(const Instruction& setp) {
  using Name = std::pair<Modifier, std::string_view>;
  static constexpr std::array<Name, 13> kNames = {{{Modifier::Eq, "oeq"},
                                                   {Modifier::Ne, "one"},
                                                   {Modifier::Lt, "olt"},
                                                   {Modifier::Le, "ole"},
                                                   {Modifier::Gt, "ogt"},
                                                   {Modifier::Ge, "oge"},
                                                   {Modifier::Equ, "ueq"},
                                                   {Modifier::Neu, "une"},
                                                   {Modifier::Ltu, "ult"},
                                                   {Modifier::Leu, "ule"},
                                                   {Modifier::Gtu, "ugt"},
                                                   {Modifier::Geu, "uge"},
                                                   {Modifier::Num, "ord"}}};
  for (const auto& [modifier, name] : kNames) {
    if (setp.has(modifier)) return name;
  }
  return "uno";
}

bool flushes(const Computation& in) { return in.instruction.has(Modifier::Ftz) && in[0].type.bits == 32; }

Values real_sources(const Computation& in) {
  const bool passes_nans = in.instruction.type == Type::F64 || in.instruction.second_type == Type::F64;
  Values reals;
  for (const Value& source : in.sources) {
    const Value real = source.as_real();
    reals.push_back(flushes(in) ? flushed(real) : passes_nans ? opaque(real) : real);
  }
  return reals;
}

// What .ftz does to a result. A product or a quotient can round up to the least normal number, and is then
// flushed too: see semantics::flush_result.
enum class Flush : uint8_t { Subnormal, EvenIfRoundedUp };

// Applies .ftz and .sat around `compute`, which gets the sources as floats.
template <class Compute>
Value compute_real(const Computation& in, Compute compute, Flush flush = Flush::Subnormal) {
  Values reals = real_sources(in);
  Value result = compute(reals);
  if (flushes(in) && flush == Flush::Subnormal) result = flushed(result);
  if (flushes(in) && flush == Flush::EvenIfRoundedUp) {
    for (size_t i = 0; i < reals.size(); i += 2) reals[i] = reals[i].apply("fadd", reals[i]);
    result = flushed(result, compute(reals), 0x7f000000);
  }
  return (in.instruction.has(Modifier::Sat) ? saturated(result) : result).as_integer();
}

}  // namespace

EMITTER(FAdd) {
  return compute_real(in, [](const Values& x) { return x[0].apply("fadd", x[1]); });
}

EMITTER(FSub) {
  return compute_real(in, [](const Values& x) { return x[0].apply("fsub", x[1]); });
}

EMITTER(FMul) {
  return compute_real(in, [](const Values& x) { return x[0].apply("fmul", x[1]); }, Flush::EvenIfRoundedUp);
}

EMITTER(Fma) {
  return compute_real(
      in, [](const Values& x) { return x[0].intrinsic("fma", {x[1], x[2]}); }, Flush::EvenIfRoundedUp);
}

EMITTER(FDiv) {
  return compute_real(
      in, [&](const Values& x) { return divide(in.instruction, x[0], x[1]); }, Flush::EvenIfRoundedUp);
}

EMITTER(Rcp) {
  return compute_real(in, [](const Values& x) { return x[0].like_real(1).apply("fdiv", x[0]); });
}

EMITTER(Sqrt) {
  return compute_real(in, [](const Values& x) { return x[0].intrinsic("sqrt"); });
}

EMITTER(Rsqrt) {
  return compute_real(
      in, [](const Values& x) { return x[0].like_real(1).apply("fdiv", x[0].intrinsic("sqrt")); });
}

EMITTER(FMin) {
  return compute_real(in, [](const Values& x) { return extreme(x[0], x[1], false); });
}

EMITTER(FMax) {
  return compute_real(in, [](const Values& x) { return extreme(x[0], x[1], true); });
}

EMITTER(FNeg) {
  return compute_real(in, [](const Values& x) {
    return x[0].type.bits == 64 ? x[0].apply("fmul", opaque(x[0].like_real(-1)))
                                : x[0].like_real(-0.0).apply("fsub", x[0]);
  });
}

EMITTER(FAbs) {
  if (in.instruction.type == Type::F64)
    return in[0].as_real().compare("uno", in[0].as_real()).choose(in[0], in[0] & ~sign_bit(in[0]));
  return compute_real(in, [](const Values& x) { return x[0].intrinsic("fabs"); });
}

EMITTER(Copysign) { return (in[0] & sign_bit(in[0])) | (in[1] & ~sign_bit(in[0])); }

Value compare_floats(const Computation& in) {
  const Values reals = real_sources(in);
  return reals[0].compare(relation_of(in.instruction), reals[1]);
}

Value convert_floats(const Computation& in) {
  const Instruction& cvt = in.instruction;
  const unsigned bits = 8 * ir::size_of(cvt.type);
  if (!ir::is_float(cvt.second_type)) {
    const bool is_signed = ir::is_signed(cvt.second_type) || ir::size_of(cvt.second_type) < 4;
    return extend(in[0], cvt.second_type, in[0].type.bits)
        .convert(is_signed ? "sitofp" : "uitofp", {bits, in[0].type.count, ValueType::Kind::Real})
        .as_integer();
  }
  if (!ir::is_float(cvt.type)) return to_integer(rounded(cvt, real_sources(in)[0]), ir::is_signed(cvt.type));
  return compute_real(in, [&](const Values& x) {
    return rounded(cvt, x[0]).convert(bits == 64 ? "fpext" : "fptrunc", x[0].type.with_bits(bits));
  });
}

}  // namespace softwarp::jit
