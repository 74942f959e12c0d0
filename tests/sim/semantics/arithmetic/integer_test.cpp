// Integer instructions against the manual's definitions, computed in 128 bits or bit by bit.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <bitset>

#include "support/text.h"
#include "tests/sim/semantics/arithmetic/property.h"

namespace softwarp::test {
namespace {

using enum ir::Type;
using ir::Type;
using Big = __int128_t;

constexpr std::array kIntegers = {U16, S16, U32, S32, U64, S64};

unsigned width_of(Type type) { return 8 * ir::size_of(type); }
bool bit(uint64_t value, uint64_t position) { return (value >> position & 1) != 0; }
Big product(Big a, Big b) {
  return static_cast<Big>(static_cast<__uint128_t>(a) * static_cast<__uint128_t>(b));
}
Big saturated(Big value) { return std::clamp<Big>(value, INT32_MIN, INT32_MAX); }

Big part(Type type, Big word, unsigned i) {
  return integer_of(type, static_cast<uint64_t>(word >> (i * width_of(type))));
}

// `spelling` lacks its type. The reference gets the sources' values.
void check(const std::string& spelling, Type type, Type result, const std::vector<Type>& sources,
           const std::function<Big(Big, Big, Big, Big)>& reference) {
  expect_equal({text("{}.{}", spelling, ir::name_of(type)), result, sources}, [&](const Inputs& in) {
    const auto value = [&](size_t i) { return i < sources.size() ? integer_of(sources[i], in[i]) : 0; };
    return static_cast<uint64_t>(reference(value(0), value(1), value(2), value(3)));
  });
}

// Builds a result from its bits.
Big from_bits(unsigned width, const std::function<bool(unsigned)>& bit_at) {
  Big result = 0;
  for (unsigned i = 0; i < width; ++i) result |= Big{bit_at(i)} << i;
  return result;
}

TEST(IntegerInstructions, Arithmetic) {
  for (const Type t : kIntegers) {
    const unsigned n = width_of(t);
    check("add", t, t, {t, t}, [](Big a, Big b, Big, Big) { return a + b; });
    check("sub", t, t, {t, t}, [](Big a, Big b, Big, Big) { return a - b; });
    check("mul.lo", t, t, {t, t}, [](Big a, Big b, Big, Big) { return product(a, b); });
    check("mul.hi", t, t, {t, t}, [=](Big a, Big b, Big, Big) { return product(a, b) >> n; });
    check("mad.lo", t, t, {t, t, t},
          [](Big a, Big b, Big c, Big) { return static_cast<uint64_t>(product(a, b)) + c; });
    check("mad.hi", t, t, {t, t, t}, [=](Big a, Big b, Big c, Big) { return (product(a, b) >> n) + c; });
    check("sad", t, t, {t, t, t}, [](Big a, Big b, Big c, Big) { return c + (a < b ? b - a : a - b); });
    check("min", t, t, {t, t}, [](Big a, Big b, Big, Big) { return std::min(a, b); });
    check("max", t, t, {t, t}, [](Big a, Big b, Big, Big) { return std::max(a, b); });
    // The manual leaves division by zero open; docs/reference/ptx.md promises all ones.
    check("div", t, t, {t, t}, [](Big a, Big b, Big, Big) { return b == 0 ? -1 : a / b; });
    check("rem", t, t, {t, t}, [](Big a, Big b, Big, Big) { return b == 0 ? -1 : a % b; });
    check("shr", t, t, {t, U32}, [=](Big a, Big b, Big, Big) { return a >> std::min<Big>(b, n); });
    if (ir::is_signed(t)) {
      check("abs", t, t, {t}, [](Big a, Big, Big, Big) { return a < 0 ? -a : a; });
      check("neg", t, t, {t}, [](Big a, Big, Big, Big) { return -a; });
    }
    if (n == 64) continue;
    const Type wide = ir::integer_type(n / 4, ir::is_signed(t));
    check("mul.wide", t, wide, {t, t}, [](Big a, Big b, Big, Big) { return a * b; });
    check("mad.wide", t, wide, {t, t, wide}, [](Big a, Big b, Big c, Big) { return (a * b) + c; });
  }
}

TEST(IntegerInstructions, SaturationAndSubwords) {
  check("add.sat", S32, S32, {S32, S32}, [](Big a, Big b, Big, Big) { return saturated(a + b); });
  check("sub.sat", S32, S32, {S32, S32}, [](Big a, Big b, Big, Big) { return saturated(a - b); });
  check("mad.hi.sat", S32, S32, {S32, S32, S32},
        [](Big a, Big b, Big c, Big) { return saturated((a * b >> 32) + c); });
  check("max.relu", S32, S32, {S32, S32}, [](Big a, Big b, Big, Big) { return std::max({a, b, Big{0}}); });
  check("min.relu", S32, S32, {S32, S32},
        [](Big a, Big b, Big, Big) { return std::max(std::min(a, b), Big{0}); });
  for (const auto& [packed, t] : {std::pair(U16x2, U16), std::pair(S16x2, S16)}) {
    const auto check_halves = [&](const std::string& spelling, Big (*element)(Big, Big)) {
      check(spelling, packed, U32, {U32, U32}, [&](Big a, Big b, Big, Big) {
        return (element(part(t, a, 0), part(t, b, 0)) & 0xffff) +
               (element(part(t, a, 1), part(t, b, 1)) * 0x10000);
      });
    };
    check_halves("add", [](Big a, Big b) { return a + b; });
    check_halves("min", [](Big a, Big b) { return std::min(a, b); });
    check_halves("max", [](Big a, Big b) { return std::max(a, b); });
    if (t == S16) check_halves("max.relu", [](Big a, Big b) { return std::max({a, b, Big{0}}); });
    if (t == S16) check_halves("min.relu", [](Big a, Big b) { return std::max(std::min(a, b), Big{0}); });
  }
}

TEST(IntegerInstructions, DotProductsAndProductsOf24Bits) {
  for (const Type t : {U32, S32}) {
    const auto narrow = [](Type type, unsigned bytes) {
      return ir::integer_type(bytes, ir::is_signed(type));
    };
    for (const Type second : {U32, S32}) {
      check(text("dp4a.{}", ir::name_of(t)), second, U32, {U32, U32, U32}, [&](Big a, Big b, Big c, Big) {
        for (unsigned i = 0; i < 4; ++i) c += part(narrow(t, 1), a, i) * part(narrow(second, 1), b, i);
        return c;
      });
      for (const unsigned first : {0, 2}) {
        check(text("dp2a.{}.{}", first == 0 ? "lo" : "hi", ir::name_of(t)), second, U32, {U32, U32, U32},
              [&](Big a, Big b, Big c, Big) {
                for (unsigned i = 0; i < 2; ++i)
                  c += part(narrow(t, 2), a, i) * part(narrow(second, 1), b, first + i);
                return c;
              });
      }
    }
    const auto low24 = [&](Big a) {
      return t == S32 ? ((a & 0xffffff) ^ 0x800000) - 0x800000 : a & 0xffffff;
    };
    check("mul24.lo", t, t, {t, t}, [&](Big a, Big b, Big, Big) { return low24(a) * low24(b); });
    check("mul24.hi", t, t, {t, t}, [&](Big a, Big b, Big, Big) { return low24(a) * low24(b) >> 16; });
    check("mad24.lo", t, t, {t, t, t}, [&](Big a, Big b, Big c, Big) { return (low24(a) * low24(b)) + c; });
    check("mad24.hi", t, t, {t, t, t},
          [&](Big a, Big b, Big c, Big) { return (low24(a) * low24(b) >> 16) + c; });
    if (t == S32)
      check("mad24.hi.sat", t, t, {t, t, t},
            [&](Big a, Big b, Big c, Big) { return saturated((low24(a) * low24(b) >> 16) + c); });
  }
}

// Each is the upper word of arithmetic on two words, or the carry out of that.
TEST(IntegerInstructions, CarryChains) {
  using Double = __uint128_t;
  for (const Type t : {U32, S32, U64, S64}) {
    const unsigned n = width_of(t);
    const Type bits = ir::integer_type(n / 8, false);
    const auto chain = [&](std::string code,
                           const std::function<Double(Double, Double, Double, Double)>& reference) {
      for (size_t at = 0; (at = code.find(".T")) != std::string::npos;)
        code.replace(at + 1, 1, ir::name_of(t));
      expect_equal({code, bits, {bits, bits, bits, bits}}, [&](const Inputs& in) {
        return static_cast<uint64_t>(reference(in[0], in[1], in[2], in[3]));
      });
    };
    const auto low = [&](Double x) { return x & ((Double{1} << n) - 1); };
    const auto times = [&](Double a, Double b) {
      return static_cast<Double>(product(integer_of(t, a), integer_of(t, b)));
    };
    chain("add.cc.T $0, $1, $2; addc.T $0, $3, $4",
          [&](Double a, Double b, Double c, Double d) { return c + d + ((a + b) >> n); });
    chain("add.cc.T $0, $1, $2; addc.cc.T $0, $3, $4; addc.T $0, 0, 0",
          [&](Double a, Double b, Double c, Double d) { return (c + d + ((a + b) >> n)) >> n; });
    chain("sub.cc.T $0, $1, $2; subc.T $0, $3, $4",
          [&](Double a, Double b, Double c, Double d) { return c - d - (a < b); });
    chain("sub.cc.T $0, $1, $2; subc.cc.T $0, $3, $4; subc.T $0, 0, 0",
          [&](Double a, Double b, Double c, Double d) { return Double{0} - (c < d + (a < b)); });
    // The flag is the adder's carry after a subtraction too: set when nothing was borrowed.
    chain("sub.cc.T $0, $1, $2; addc.T $0, $3, $4",
          [&](Double a, Double b, Double c, Double d) { return c + d + (a >= b); });
    chain("add.cc.T $0, $1, $2; subc.T $0, $3, $4",
          [&](Double a, Double b, Double c, Double d) { return c - d - 1 + ((a + b) >> n); });
    chain("sub.cc.T $0, $1, $2; madc.lo.T $0, $3, $4, 0",
          [&](Double a, Double b, Double c, Double d) { return times(c, d) + (a >= b); });
    chain("mad.lo.cc.T $0, $1, $2, $3; subc.T $0, $4, 0",
          [&](Double a, Double b, Double c, Double d) { return d - 1 + ((low(times(a, b)) + c) >> n); });
    chain("mad.lo.cc.T $0, $1, $2, $3; madc.hi.T $0, $1, $2, $4",
          [&](Double a, Double b, Double c, Double d) { return (times(a, b) + (d << n | c)) >> n; });
    chain("mad.hi.cc.T $0, $1, $2, $3; madc.lo.cc.T $0, $1, $2, $4; addc.T $0, 0, 0",
          [&](Double a, Double b, Double c, Double d) {
            return (low(times(a, b)) + d + ((low(times(a, b) >> n) + c) >> n)) >> n;
          });
  }
}

TEST(IntegerInstructions, Logic) {
  for (const Type t : {B16, B32, B64}) {
    check("and", t, t, {t, t}, [](Big a, Big b, Big, Big) { return a & b; });
    check("or", t, t, {t, t}, [](Big a, Big b, Big, Big) { return a | b; });
    check("xor", t, t, {t, t}, [](Big a, Big b, Big, Big) { return a ^ b; });
    check("not", t, t, {t}, [](Big a, Big, Big, Big) { return ~a; });
    check("cnot", t, t, {t}, [](Big a, Big, Big, Big) { return a == 0; });
    check("shl", t, t, {t, U32}, [](Big a, Big b, Big, Big) { return b >= 64 ? 0 : a << b; });
  }
  check("lop3", B32, B32, {B32, B32, B32, U8}, [](Big a, Big b, Big c, Big table) {
    return from_bits(32,
                     [&](unsigned i) { return bit(table, (4 * bit(a, i)) + (2 * bit(b, i)) + bit(c, i)); });
  });
}

// A card cuts a position or a length to 8 bits, as the manual says, only for 32-bit values.
Big field_count(unsigned width, Big operand) { return width == 32 ? operand & 255 : operand; }

TEST(IntegerInstructions, BitFields) {
  for (const Type t : {B32, B64}) {
    const unsigned n = width_of(t);
    check("popc", t, U32, {t}, [](Big a, Big, Big, Big) { return std::bitset<64>(a).count(); });
    check("clz", t, U32, {t}, [=](Big a, Big, Big, Big) {
      return std::min<size_t>(std::bitset<64>(a).to_string().substr(64 - n).find('1'), n);
    });
    check("brev", t, t, {t},
          [=](Big a, Big, Big, Big) { return from_bits(n, [&](unsigned i) { return bit(a, n - 1 - i); }); });
    check("bfi", t, t, {t, t, U32, U32}, [=](Big a, Big b, Big c, Big d) {
      const Big position = field_count(n, c);
      return from_bits(n, [&](unsigned i) {
        return i >= position && i - position < field_count(n, d) ? bit(a, i - position) : bit(b, i);
      });
    });
  }
  for (const Type t : {U32, S32, U64, S64}) {
    const unsigned n = width_of(t);
    check("bfe", t, t, {t, U32, U32}, [=](Big a, Big b, Big c, Big) {
      const Big position = field_count(n, b);
      const Big length = field_count(n, c);
      const bool sign =
          ir::is_signed(t) && length != 0 && bit(a, std::min<Big>(position + length - 1, n - 1));
      return from_bits(
          n, [&](unsigned i) { return i < length && position + i < n ? bit(a, position + i) : sign; });
    });
    const auto top_bit = [](Big a) {
      return static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(a < 0 ? ~a : a))) - 1;
    };
    check("bfind", t, U32, {t}, [&](Big a, Big, Big, Big) { return top_bit(a); });
    check("bfind.shiftamt", t, U32, {t},
          [&](Big a, Big, Big, Big) { return top_bit(a) < 0 ? -1 : n - 1 - top_bit(a); });
  }
  for (const std::string mode : {"clamp", "wrap"}) {
    const auto count = [&](Big c) { return mode == "clamp" ? std::min<Big>(c, 32) : c & 31; };
    check("shf.l." + mode, B32, B32, {B32, B32, U32},
          [&](Big a, Big b, Big c, Big) { return (b << 32 | a) << count(c) >> 32; });
    check("shf.r." + mode, B32, B32, {B32, B32, U32},
          [&](Big a, Big b, Big c, Big) { return (b << 32 | a) >> count(c); });
    check("bmsk." + mode, B32, B32, {U32, U32}, [&](Big a, Big b, Big, Big) {
      return from_bits(32, [&](unsigned i) { return i >= count(a) && i < count(a) + count(b); });
    });
    check("szext." + mode, S32, S32, {S32, U32}, [&](Big a, Big b, Big, Big) {
      return from_bits(32,
                       [&](unsigned i) { return count(b) != 0 && bit(a, std::min<Big>(i, count(b) - 1)); });
    });
  }
  check("prmt", B32, B32, {B32, B32, B32}, [](Big a, Big b, Big c, Big) {
    return from_bits(32, [&](unsigned i) {
      const Big selector = c >> (i / 8 * 4);
      return bit(b << 32 | a, ((selector & 7) * 8) + ((selector & 8) != 0 ? 7 : i % 8));
    });
  });
  // The manual's table: for each selector, the source of bytes 3 to 0.
  const std::vector<std::pair<std::string, std::array<unsigned, 4>>> modes = {
      {"f4e", {0x3210, 0x4321, 0x5432, 0x6543}}, {"b4e", {0x5670, 0x6701, 0x7012, 0x0123}},
      {"rc8", {0x0000, 0x1111, 0x2222, 0x3333}}, {"ecl", {0x3210, 0x3211, 0x3222, 0x3333}},
      {"ecr", {0x0000, 0x1110, 0x2210, 0x3210}}, {"rc16", {0x1010, 0x3232, 0x1010, 0x3232}}};
  for (const auto& [mode, table] : modes) {
    check("prmt." + mode, B32, B32, {B32, B32, B32}, [&](Big a, Big b, Big c, Big) {
      return from_bits(32, [&](unsigned i) {
        return bit(b << 32 | a, ((table[c & 3] >> (i / 8 * 4) & 7) * 8) + (i % 8));
      });
    });
  }
  expect_equal({"and.b32 $2, $2, 31; rem.s32 $3, $3, 9; fns.b32 $0, $1, $2, $3", B32, {B32, U32, S32}},
               [](const Inputs& in) -> uint64_t {
                 const auto offset = static_cast<int>(integer_of(S32, in[2]) % 9);
                 std::vector<int> found;
                 for (int i = static_cast<int>(in[1] & 31); i >= 0 && i < 32;
                      i += offset == 0 ? 32 : offset / std::abs(offset)) {
                   if (bit(in[0], i)) found.push_back(i);
                 }
                 const size_t wanted = std::max(std::abs(offset), 1);
                 return found.size() >= wanted ? found[wanted - 1] : -1;
               });
}

TEST(IntegerInstructions, Selection) {
  for (const Type t : {B16, B32, B64}) {
    expect_equal({text("setp.ne.s32 %p1, $3, 0; selp.{} $0, $1, $2, !%p1", ir::name_of(t)), t, {t, t, S32}},
                 [](const Inputs& in) { return in[in[2] == 0 ? 0 : 1]; });
    check(text("slct.{}", ir::name_of(t)), S32, t, {t, t, S32},
          [](Big a, Big b, Big c, Big) { return c >= 0 ? a : b; });
    expect_equal({text("slct.{}.f32", ir::name_of(t)), t, {t, t, F32}},
                 [](const Inputs& in) { return in[value_of(F32, in[2]) >= 0 ? 0 : 1]; });
  }
  for (const Type t : kIntegers) {
    check("set.lt.s32", t, S32, {t, t}, [](Big a, Big b, Big, Big) { return a < b ? -1 : 0; });
    check("set.ge.f32", t, B32, {t, t}, [](Big a, Big b, Big, Big) { return a >= b ? bits_of(F32, 1) : 0; });
    check("set.ne.f16", t, B16, {t, t}, [](Big a, Big b, Big, Big) { return a != b ? bits_of(F16, 1) : 0; });
  }
}

TEST(IntegerInstructions, SaturatingPacks) {
  for (const int width : {2, 4, 8, 16}) {
    for (const bool is_signed : {false, true}) {
      const Big span = Big{1} << width;
      const auto field = [&](Big value) {
        return std::clamp(value, is_signed ? -span / 2 : 0, (is_signed ? span / 2 : span) - 1) & (span - 1);
      };
      const std::string spelling = text("cvt.pack.sat.{}{}", is_signed ? 's' : 'u', width);
      const auto reference = [&](Big a, Big b, Big c, Big) {
        return (((c * span) + field(a)) * span) + field(b);
      };
      if (width == 16) check(spelling, S32, B32, {S32, S32}, reference);
      if (width != 16) check(spelling + ".s32", B32, B32, {S32, S32, B32}, reference);
    }
  }
}

// Each thread has a cell of its own, which first holds $1.
TEST(IntegerInstructions, Atomics) {
  for (const Type t : {U32, S32, U64, S64}) {
    const Type bits = width_of(t) == 32 ? B32 : B64;
    const auto check_atom = [&](std::string_view operation, Type type, Big (*reference)(Big, Big, Big)) {
      const std::string atom =
          text("atom.{}.{} $0, [%own], $2{}", operation, ir::name_of(type), operation == "cas" ? ", $3" : "");
      const std::string prepare = text("st.{} [%own+48], $1; add.u64 %own, %own, 48; ", ir::name_of(t));
      const std::string restore = "; sub.u64 %own, %own, 48";
      expect_equal({text("{}{}{}", prepare, atom, restore), t, {t, t, t}},
                   [](const Inputs& in) { return in[0]; });
      expect_equal({text("{}{}; ld.{} $0, [%own]{}", prepare, atom, ir::name_of(t), restore), t, {t, t, t}},
                   [&](const Inputs& in) {
                     return static_cast<uint64_t>(
                         reference(integer_of(t, in[0]), integer_of(t, in[1]), integer_of(t, in[2])));
                   });
    };
    check_atom("add", t, [](Big old, Big b, Big) { return old + b; });
    check_atom("min", t, [](Big old, Big b, Big) { return std::min(old, b); });
    check_atom("max", t, [](Big old, Big b, Big) { return std::max(old, b); });
    if (ir::is_signed(t)) continue;
    check_atom("and", bits, [](Big old, Big b, Big) { return old & b; });
    check_atom("or", bits, [](Big old, Big b, Big) { return old | b; });
    check_atom("xor", bits, [](Big old, Big b, Big) { return old ^ b; });
    check_atom("exch", bits, [](Big, Big b, Big) { return b; });
    check_atom("cas", bits, [](Big old, Big b, Big c) { return old == b ? c : old; });
    if (t != U32) continue;
    check_atom("inc", t, [](Big old, Big b, Big) { return old >= b ? 0 : old + 1; });
    check_atom("dec", t, [](Big old, Big b, Big) { return old == 0 || old > b ? b : old - 1; });
  }
}

TEST(IntegerInstructions, Comparisons) {
  for (const Type t : kIntegers) {
    check("setp.eq", t, Pred, {t, t}, [](Big a, Big b, Big, Big) { return a == b; });
    check("setp.ne", t, Pred, {t, t}, [](Big a, Big b, Big, Big) { return a != b; });
    check(ir::is_signed(t) ? "setp.lt" : "setp.lo", t, Pred, {t, t},
          [](Big a, Big b, Big, Big) { return a < b; });
    check(ir::is_signed(t) ? "setp.le" : "setp.ls", t, Pred, {t, t},
          [](Big a, Big b, Big, Big) { return a <= b; });
    check(ir::is_signed(t) ? "setp.gt" : "setp.hi", t, Pred, {t, t},
          [](Big a, Big b, Big, Big) { return a > b; });
    check(ir::is_signed(t) ? "setp.ge" : "setp.hs", t, Pred, {t, t},
          [](Big a, Big b, Big, Big) { return a >= b; });
  }
}

TEST(IntegerInstructions, Conversions) {
  for (const Type to : {U8, S8, U16, S16, U32, S32, U64, S64}) {
    const Big limit = Big{1} << (width_of(to) - (ir::is_signed(to) ? 1 : 0));
    // A narrow result is extended to its 32-bit register.
    const Type reg = width_of(to) == 64 ? U64 : U32;
    for (const Type from : {U8, S8, U16, S16, U32, S32, U64, S64}) {
      check(text("cvt.{}", ir::name_of(to)), from, reg, {from},
            [=](Big a, Big, Big, Big) { return integer_of(to, a); });
      check(text("cvt.sat.{}", ir::name_of(to)), from, reg, {from}, [=](Big a, Big, Big, Big) {
        return std::clamp<Big>(a, ir::is_signed(to) ? -limit : 0, limit - 1);
      });
    }
  }
}

}  // namespace
}  // namespace softwarp::test
