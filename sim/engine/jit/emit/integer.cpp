#include "sim/engine/jit/emit/arithmetic.h"

namespace softwarp::jit {
namespace {

using ir::Instruction;
using ir::Modifier;

Value shift_left(const Value& a, const Value& amount) {
  return amount.compare("ult", a.type.bits).choose(a << amount.resized(a.type.bits), a.like(0));
}

Value shift_right(const Value& a, const Value& amount, bool is_signed) {
  const unsigned bits = a.type.bits;
  if (is_signed) return a.apply("ashr", amount.intrinsic("umin", {amount.like(bits - 1)}).resized(bits));
  return amount.compare("ult", bits).choose(a >> amount.resized(bits), a.like(0));
}

Value funnel_shift(const Instruction& shf, const Value& low, const Value& high, const Value& amount) {
  const bool left = shf.has(Modifier::Left);
  Value wrapped = high.intrinsic(left ? "fshl" : "fshr", {low, amount});
  if (!shf.has(Modifier::Clamp)) return wrapped;
  return amount.compare("ult", 32).choose(wrapped, left ? low : high);
}

// Vectors have no integer division, but doubles hold 32-bit quotients exactly.
Value divide(const Value& a, const Value& b, bool is_signed, bool wants_rest, bool has_constant_divisor) {
  const Value by_zero = b.compare("eq", 0);
  const Value negates = is_signed ? b.compare("eq", ~uint64_t{0}) : by_zero;
  const Value divisor = (by_zero | negates).choose(b.like(1), b);
  Value quotient;
  if (a.type.count == 0 || has_constant_divisor) {
    quotient = a.apply(is_signed ? "sdiv" : "udiv", divisor);
  } else {
    const auto real = [&](const Value& x) {
      return x.convert(is_signed ? "sitofp" : "uitofp", {64, a.type.count, ValueType::Kind::Real});
    };
    quotient = real(a).apply("fdiv", real(divisor)).convert(is_signed ? "fptosi" : "fptoui", a.type);
  }
  quotient = negates.choose(a.like(0) - a, quotient);
  return by_zero.choose(a.like(~uint64_t{0}), wants_rest ? a - (quotient * b) : quotient);
}

Value field_count(const Values& sources, size_t index) {
  const Value& count = sources[index];
  return sources[0].type.bits == 64 ? count.intrinsic("umin", {count.like(64)}) : count & 0xff;
}

Value extract_field(const Value& a, const Value& position, const Value& length, bool is_signed) {
  const Value outside = shift_left(a.like(~uint64_t{0}), length);
  const Value shifted = shift_right(a, position, is_signed);
  if (!is_signed) return shifted & ~outside;
  const Value sign = shift_right(a, position + length - length.like(1), true).resized(1);
  return (sign & length.compare("ne", 0)).choose(shifted | outside, shifted & ~outside);
}

Value insert_field(const Value& field, const Value& into, const Value& position, const Value& length) {
  const Value mask = shift_left(~shift_left(into.like(~uint64_t{0}), length), position);
  return (into & ~mask) | (shift_left(field, position) & mask);
}

Value look_up(const Values& inputs, uint64_t table) {
  const auto term = [&](size_t input, bool is_set) { return is_set ? inputs[input] : ~inputs[input]; };
  Value result = inputs[0].like(0);
  for (unsigned row = 0; row < 8; ++row) {
    if (table >> row & 1) result = result | (term(0, row & 4) & term(1, row & 2) & term(2, row & 1));
  }
  return result;
}

Value permute(const Value& a, const Value& b, const Value& selectors) {
  Value result = a.like(0);
  for (unsigned i = 0; i < 4; ++i) {
    const Value selector = selectors >> (4 * i);
    const Value byte = ((selector & 4).compare("ne", 0).choose(b, a) >> ((selector & 3) << 3)) & 0xff;
    result = result | ((selector & 8).compare("ne", 0).choose((byte >> 7) * a.like(0xff), byte) << (8 * i));
  }
  return result;
}

Value pack(const Values& parts, unsigned size) {
  const unsigned width = 8 * size / parts.size();
  const unsigned bits = size == 8 ? 64 : 32;
  Value whole = parts[0].resized(width).resized(bits);
  for (size_t i = 1; i < parts.size(); ++i)
    whole = whole | (parts[i].resized(width).resized(bits) << (i * width));
  return whole;
}

std::string integer_relation(const Instruction& setp) {
  if (setp.has(Modifier::Eq, Modifier::Ne)) return setp.has(Modifier::Eq) ? "eq" : "ne";
  const std::string sign = ir::is_signed(setp.type) ? "s" : "u";
  if (setp.has(Modifier::Lt, Modifier::Lo)) return sign + "lt";
  if (setp.has(Modifier::Le, Modifier::Ls)) return sign + "le";
  return sign + (setp.has(Modifier::Gt, Modifier::Hi) ? "gt" : "ge");
}

bool is_signed(const Computation& in) { return ir::is_signed(in.instruction.type); }
unsigned own_bits(const Computation& in) { return 8 * ir::size_of(in.instruction.type); }

// A 16-bit value rides in 32 bits, whose upper half may be anything. This extends its own bits to all of
// them.
Value typed(const Computation& in, const Value& value) {
  return extend(value, in.instruction.type, in[0].type.bits);
}

Value full_product(const Computation& in) {
  const ir::Type type = in.instruction.type;
  return extend(in[0], type, 2 * own_bits(in)) * extend(in[1], type, 2 * own_bits(in));
}

Value divide(const Computation& in, bool wants_rest) {
  return typed(
      in, divide(typed(in, in[0]), typed(in, in[1]), is_signed(in), wants_rest, in.has_constant_divisor));
}

}  // namespace

EMITTER(Mov) { return in[0]; }
EMITTER(Selp) { return in[2].choose(in[0], in[1]); }
EMITTER(Pack) { return pack(in.sources, ir::size_of(in.instruction.type)); }
EMITTER(Unpack) { return (in[0] >> (in.dest * own_bits(in) / in.instruction.dests.size())).resized(32); }

EMITTER(Add) { return in[0] + in[1]; }
EMITTER(Sub) { return in[0] - in[1]; }
EMITTER(MulLo) { return in[0] * in[1]; }
EMITTER(MulHi) { return typed(in, full_product(in) >> own_bits(in)); }
EMITTER(MulWide) { return full_product(in); }
EMITTER(MadLo) { return (in[0] * in[1]) + in[2]; }
EMITTER(MadWide) { return full_product(in) + in[2]; }
EMITTER(Div) { return divide(in, false); }
EMITTER(Rem) { return divide(in, true); }
EMITTER(Neg) { return in[0].like(0) - in[0]; }
EMITTER(Abs) { return typed(in, typed(in, in[0]).intrinsic("abs", {in[0].builder->constant({1}, 0)})); }
EMITTER(Min) { return typed(in, in[0]).intrinsic(is_signed(in) ? "smin" : "umin", {typed(in, in[1])}); }
EMITTER(Max) { return typed(in, in[0]).intrinsic(is_signed(in) ? "smax" : "umax", {typed(in, in[1])}); }

EMITTER(And) { return in[0] & in[1]; }
EMITTER(Or) { return in[0] | in[1]; }
EMITTER(Xor) { return in[0] ^ in[1]; }
EMITTER(Not) { return ~in[0]; }
EMITTER(Lop3) { return look_up(in.sources, in.instruction.sources[3].value); }
EMITTER(Shl) { return shift_left(in[0], in[1]); }
EMITTER(Shr) { return shift_right(typed(in, in[0]), in[1], is_signed(in)); }
EMITTER(Shf) { return funnel_shift(in.instruction, in[0], in[1], in[2]); }
EMITTER(Popc) { return in[0].intrinsic("ctpop").resized(32); }
EMITTER(Clz) { return in[0].intrinsic("ctlz", {in[0].builder->constant({1}, 0)}).resized(32); }
EMITTER(Brev) { return in[0].intrinsic("bitreverse"); }
EMITTER(Bfe) {
  return extract_field(in[0], field_count(in.sources, 1), field_count(in.sources, 2), is_signed(in));
}
EMITTER(Bfi) { return insert_field(in[0], in[1], field_count(in.sources, 2), field_count(in.sources, 3)); }
EMITTER(Prmt) { return permute(in[0], in[1], in[2]); }

EMITTER(Setp) {
  if (ir::is_float(in.instruction.type)) return compare_floats(in);
  return typed(in, in[0]).compare(integer_relation(in.instruction), typed(in, in[1]));
}

EMITTER(Cvt) {
  const Instruction& cvt = in.instruction;
  if (ir::is_float(cvt.type) || ir::is_float(cvt.second_type)) return convert_floats(in);
  return extend(extend(in[0], cvt.second_type, own_bits(in)), cvt.type, std::max(own_bits(in), 32U));
}

}  // namespace softwarp::jit
