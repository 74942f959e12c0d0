#include "sim/engine/jit/emit/arithmetic.h"

namespace softwarp::jit {
namespace {

using ir::Instruction;
using ir::Modifier;
using ir::Opcode;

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

std::string relation_of(const Instruction& setp) {
  if (setp.has(Modifier::Eq, Modifier::Ne)) return setp.has(Modifier::Eq) ? "eq" : "ne";
  const std::string sign = ir::is_signed(setp.type) ? "s" : "u";
  if (setp.has(Modifier::Lt, Modifier::Lo)) return sign + "lt";
  if (setp.has(Modifier::Le, Modifier::Ls)) return sign + "le";
  return sign + (setp.has(Modifier::Gt, Modifier::Hi) ? "gt" : "ge");
}

// These look at a 16-bit value's own bits only, and extend their result.
Value compute_typed(const Instruction& instruction, const Values& sources, bool has_constant_divisor) {
  const ir::Type type = instruction.type;
  const bool is_signed = ir::is_signed(type);
  const unsigned own_bits = 8 * ir::size_of(type);
  const unsigned bits = sources[0].type.bits;
  const auto source = [&](size_t index) { return extend(sources[index], type, bits); };
  const auto product = [&] {
    return extend(sources[0], type, 2 * own_bits) * extend(sources[1], type, 2 * own_bits);
  };
  switch (instruction.opcode) {
    case Opcode::MulWide: return product();
    case Opcode::MadWide: return product() + sources[2];
    case Opcode::MulHi: return extend(product() >> own_bits, type, bits);
    case Opcode::Div:
    case Opcode::Rem:
      return extend(
          divide(source(0), source(1), is_signed, instruction.opcode == Opcode::Rem, has_constant_divisor),
          type, bits);
    case Opcode::Abs:
      return extend(source(0).intrinsic("abs", {sources[0].builder->constant({1}, 0)}), type, bits);
    case Opcode::Min: return source(0).intrinsic(is_signed ? "smin" : "umin", {source(1)});
    case Opcode::Max: return source(0).intrinsic(is_signed ? "smax" : "umax", {source(1)});
    case Opcode::Shr: return shift_right(source(0), sources[1], is_signed);
    case Opcode::Bfe:
      return extract_field(sources[0], field_count(sources, 1), field_count(sources, 2), is_signed);
    case Opcode::Cvt:
      return extend(extend(sources[0], instruction.second_type, own_bits), type, std::max(own_bits, 32U));
    default: return source(0).compare(relation_of(instruction), source(1));
  }
}

}  // namespace

Value compute_integer(const Instruction& instruction, const Values& sources, size_t dest,
                      bool has_constant_divisor) {
  const Value& a = sources[0];
  switch (instruction.opcode) {
    case Opcode::Mov: return a;
    case Opcode::Selp: return sources[2].choose(a, sources[1]);
    case Opcode::Pack: return pack(sources, ir::size_of(instruction.type));
    case Opcode::Unpack:
      return (a >> (dest * 8 * ir::size_of(instruction.type) / instruction.dests.size())).resized(32);
    case Opcode::Add: return a + sources[1];
    case Opcode::Sub: return a - sources[1];
    case Opcode::MulLo: return a * sources[1];
    case Opcode::MadLo: return (a * sources[1]) + sources[2];
    case Opcode::Neg: return a.like(0) - a;
    case Opcode::And: return a & sources[1];
    case Opcode::Or: return a | sources[1];
    case Opcode::Xor: return a ^ sources[1];
    case Opcode::Not: return ~a;
    case Opcode::Lop3: return look_up(sources, instruction.sources[3].value);
    case Opcode::Shl: return shift_left(a, sources[1]);
    case Opcode::Shf: return funnel_shift(instruction, a, sources[1], sources[2]);
    case Opcode::Popc: return a.intrinsic("ctpop").resized(32);
    case Opcode::Clz: return a.intrinsic("ctlz", {a.builder->constant({1}, 0)}).resized(32);
    case Opcode::Brev: return a.intrinsic("bitreverse");
    case Opcode::Bfi: return insert_field(a, sources[1], field_count(sources, 2), field_count(sources, 3));
    case Opcode::Prmt: return permute(a, sources[1], sources[2]);
    default: return compute_typed(instruction, sources, has_constant_divisor);
  }
}

}  // namespace softwarp::jit
