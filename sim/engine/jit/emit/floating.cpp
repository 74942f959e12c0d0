#include <array>

#include "sim/engine/jit/emit/arithmetic.h"
#include "support/bits.h"

namespace softwarp::jit {
namespace {

using ir::Instruction;
using ir::Modifier;
using ir::Opcode;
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

Value compute_real(const Instruction& instruction, const Values& reals) {
  const Value& a = reals[0];
  switch (instruction.opcode) {
    case Opcode::FAdd: return a.apply("fadd", reals[1]);
    case Opcode::FSub: return a.apply("fsub", reals[1]);
    case Opcode::FMul: return a.apply("fmul", reals[1]);
    case Opcode::Fma: return a.intrinsic("fma", {reals[1], reals[2]});
    case Opcode::FDiv: return divide(instruction, a, reals[1]);
    case Opcode::Rcp: return a.like_real(1).apply("fdiv", a);
    case Opcode::Sqrt: return a.intrinsic("sqrt");
    case Opcode::Rsqrt: return a.like_real(1).apply("fdiv", a.intrinsic("sqrt"));
    case Opcode::FMin: return extreme(a, reals[1], false);
    case Opcode::FMax: return extreme(a, reals[1], true);
    case Opcode::FNeg:
      return a.type.bits == 64 ? a.apply("fmul", opaque(a.like_real(-1)))
                               : a.like_real(-0.0).apply("fsub", a);
    case Opcode::FAbs: return a.intrinsic("fabs");
    default:
      return rounded(instruction, a)
          .convert(instruction.type == Type::F64 ? "fpext" : "fptrunc",
                   a.type.with_bits(8 * ir::size_of(instruction.type)));
  }
}

// As exec::flush_result, whose test of the result itself is needless when rounding to nearest.
Value compute_flushing(const Instruction& instruction, Values reals) {
  const Opcode opcode = instruction.opcode;
  const Value result = compute_real(instruction, reals);
  if (opcode != Opcode::FMul && opcode != Opcode::Fma && opcode != Opcode::FDiv) return flushed(result);
  for (size_t i = 0; i < reals.size(); i += 2) reals[i] = reals[i].apply("fadd", reals[i]);
  return flushed(result, compute_real(instruction, reals), 0x7f000000);
}

}  // namespace

Value compute_float(const Instruction& instruction, const Values& sources) {
  const Value& a = sources[0];
  const uint64_t sign = sign_bit(a);
  if (instruction.opcode == Opcode::Copysign) return (a & sign) | (sources[1] & ~sign);
  if (instruction.opcode == Opcode::FAbs && instruction.type == Type::F64)
    return a.as_real().compare("uno", a.as_real()).choose(a, a & ~sign);
  if (instruction.opcode == Opcode::Cvt && !ir::is_float(instruction.second_type)) {
    const bool is_signed = ir::is_signed(instruction.second_type) || ir::size_of(instruction.second_type) < 4;
    const ValueType to{8 * ir::size_of(instruction.type), a.type.count, ValueType::Kind::Real};
    return extend(a, instruction.second_type, a.type.bits)
        .convert(is_signed ? "sitofp" : "uitofp", to)
        .as_integer();
  }

  const bool flushes = instruction.has(Modifier::Ftz) && a.type.bits == 32;
  const bool passes_nans = instruction.type == Type::F64 || instruction.second_type == Type::F64;
  Values reals;
  for (const Value& source : sources) {
    const Value real = source.as_real();
    reals.push_back(flushes ? flushed(real) : passes_nans ? opaque(real) : real);
  }
  if (instruction.opcode == Opcode::Setp) return reals[0].compare(relation_of(instruction), reals[1]);
  if (!ir::is_float(instruction.type))
    return to_integer(rounded(instruction, reals[0]), ir::is_signed(instruction.type));
  const Value result = flushes ? compute_flushing(instruction, reals) : compute_real(instruction, reals);
  return (instruction.has(Modifier::Sat) ? saturated(result) : result).as_integer();
}

}  // namespace softwarp::jit
