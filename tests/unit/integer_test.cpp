// Integer instructions against the manual's definitions, computed in 128 bits or bit by bit.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <bitset>

#include "support/text.h"
#include "tests/unit/property.h"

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
    // The manual leaves division by zero open; docs/ptx.md promises all ones.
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
  const auto part = [](Type type, Big word, unsigned i) {
    return integer_of(type, static_cast<uint64_t>(word >> (i * width_of(type))));
  };
  check("min", S16x2, U32, {U32, U32}, [&](Big a, Big b, Big, Big) {
    return (std::min(part(S16, a, 0), part(S16, b, 0)) & 0xffff) +
           (std::min(part(S16, a, 1), part(S16, b, 1)) * 0x10000);
  });
  check("dp4a.s32", U32, U32, {U32, U32, U32}, [&](Big a, Big b, Big c, Big) {
    for (unsigned i = 0; i < 4; ++i) c += part(S8, a, i) * part(U8, b, i);
    return c;
  });
  check("dp2a.hi.u32", S32, U32, {U32, U32, U32}, [&](Big a, Big b, Big c, Big) {
    return c + (part(U16, a, 0) * part(S8, b, 2)) + (part(U16, a, 1) * part(S8, b, 3));
  });
  const auto low24 = [](Big a) { return ((a & 0xffffff) ^ 0x800000) - 0x800000; };
  check("mul24.hi", S32, S32, {S32, S32}, [&](Big a, Big b, Big, Big) { return low24(a) * low24(b) >> 16; });
  check("mad24.lo", U32, U32, {U32, U32, U32},
        [](Big a, Big b, Big c, Big) { return ((a & 0xffffff) * (b & 0xffffff)) + c; });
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
      return from_bits(n, [&](unsigned i) {
        return i >= (c & 255) && i - (c & 255) < (d & 255) ? bit(a, i - (c & 255)) : bit(b, i);
      });
    });
  }
  for (const Type t : {U32, S32, U64, S64}) {
    const unsigned n = width_of(t);
    check("bfe", t, t, {t, U32, U32}, [=](Big a, Big b, Big c, Big) {
      const Big position = b & 255;
      const Big length = c & 255;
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
  check("prmt.f4e", B32, B32, {B32, B32, B32},
        [](Big a, Big b, Big c, Big) { return (b << 32 | a) >> (8 * (c & 3)); });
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
