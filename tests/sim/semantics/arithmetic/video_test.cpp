// The video instructions against the manual's pseudocode, with selectors read from their own spelling.
#include <gmock/gmock.h>

#include <algorithm>

#include "support/text.h"
#include "tests/common/machine.h"
#include "tests/sim/semantics/arithmetic/property.h"

namespace softwarp::test {
namespace {

using ir::Type;
using Big = __int128_t;

constexpr std::array<std::string_view, 4> kTypeTriples = {"uuu", "sss", "usu", "sus"};

Big power(int exponent) { return Big{1} << exponent; }

Big element(uint64_t bits, int index, int width, char type) {
  const Big value = (bits >> (index * width)) % power(width);
  return type == 's' && value >= power(width - 1) ? value - power(width) : value;
}

Big clamped(Big value, int width, char type) {
  return type == 's' ? std::clamp(value, -power(width - 1), power(width - 1) - 1)
                     : std::clamp<Big>(value, 0, power(width) - 1);
}

Big replaced(uint64_t word, int index, int width, Big value) {
  return word + (((value & (power(width) - 1)) - element(word, index, width, 'u')) << (index * width));
}

int width_of(std::string_view selector) { return selector.empty() ? 32 : selector[1] == 'b' ? 8 : 16; }
int index_of(std::string_view selector) { return selector.empty() ? 0 : selector[2] - '0'; }
Big selected(uint64_t word, std::string_view selector, char type) {
  return element(word, index_of(selector), width_of(selector), type);
}

struct Primary {
  std::string name, modifier;
  Big (*compute)(Big, Big);

  // vset has no type for its result, which is unsigned.
  std::string spelling(std::string_view suffix, std::string_view types) const {
    std::string result = name + std::string(suffix);
    for (const char type : types.substr(name == "vset" ? 1 : 0)) result += text(".{}32", type);
    return result + modifier;
  }
};

std::vector<Primary> primaries() {
  return {{"vadd", "", [](Big a, Big b) { return a + b; }},
          {"vsub", "", [](Big a, Big b) { return a - b; }},
          {"vabsdiff", "", [](Big a, Big b) { return std::max(a, b) - std::min(a, b); }},
          {"vmin", "", [](Big a, Big b) { return std::min(a, b); }},
          {"vmax", "", [](Big a, Big b) { return std::max(a, b); }},
          {"vset", ".eq", [](Big a, Big b) -> Big { return a == b; }},
          {"vset", ".ne", [](Big a, Big b) -> Big { return a != b; }},
          {"vset", ".lt", [](Big a, Big b) -> Big { return a < b; }},
          {"vset", ".ge", [](Big a, Big b) -> Big { return a >= b; }}};
}

void expect_video(const std::string& code, const std::function<Big(const Inputs&)>& reference) {
  expect_equal({code, Type::B32, {Type::B32, Type::B32, Type::B32}},
               [&](const Inputs& in) { return static_cast<uint64_t>(reference(in)); });
}

TEST(VideoInstructions, Scalar) {
  std::vector<Primary> all = primaries();
  all.push_back({"vshr", ".clamp", [](Big a, Big b) { return a >> std::min<Big>(b, 32); }});
  all.push_back({"vshr", ".wrap", [](Big a, Big b) { return a >> (b % 32); }});
  for (const Primary& op : all) {
    for (const std::string_view types : kTypeTriples) {
      if ((op.name == "vset" && types[0] == 's') || (op.name == "vshr" && types[2] == 's')) continue;
      const bool saturates = op.name != "vset";
      const std::string plain = op.spelling("", types);
      const std::string limited = plain + (saturates ? ".sat" : "");
      const auto value = [&](const Inputs& in, std::string_view a, std::string_view b) {
        return op.compute(selected(in[0], a, types[1]), selected(in[1], b, types[2]));
      };
      expect_video(limited + " $0, $1, $2",
                   [&](const Inputs& in) { return clamped(value(in, "", ""), 32, types[0]); });
      expect_video(plain + ".add $0, $1.h1, $2.b0, $3",
                   [&](const Inputs& in) { return value(in, ".h1", ".b0") + in[2]; });
      expect_video(plain + ".min $0, $1.b3, $2.h0, $3", [&](const Inputs& in) {
        return std::min(value(in, ".b3", ".h0"), selected(in[2], "", types[0]));
      });
      expect_video(limited + " $0.b2, $1.h0, $2.b1, $3", [&](const Inputs& in) {
        return replaced(in[2], 2, 8, clamped(value(in, ".h0", ".b1"), 8, types[0]));
      });
      expect_video(plain + " $0.h1, $1, $2, $3",
                   [&](const Inputs& in) { return replaced(in[2], 1, 16, value(in, "", "")); });
    }
  }
  expect_video("vshl.u32.u32.u32.clamp $0, $1, $2",
               [](const Inputs& in) { return Big{in[0]} << std::min<Big>(in[1], 32); });
  expect_video("vshl.s32.s32.u32.wrap.max $0, $1.b0, $2.b0, $3", [](const Inputs& in) {
    return std::max(element(static_cast<uint64_t>(selected(in[0], ".b0", 's') << (in[1] % 32)), 0, 34, 's'),
                    selected(in[2], "", 's'));
  });
}

TEST(VideoInstructions, MultiplyAdd) {
  const auto u = [](uint64_t word, std::string_view selector = "") { return selected(word, selector, 'u'); };
  const auto s = [](uint64_t word, std::string_view selector = "") { return selected(word, selector, 's'); };
  expect_video("vmad.u32.u32.u32.sat $0, $1, $2, $3",
               [&](const Inputs& in) { return clamped((u(in[0]) * u(in[1])) + u(in[2]), 32, 'u'); });
  expect_video("vmad.s32.s32.u32.sat.shr15 $0, $1, $2.h1, -$3", [&](const Inputs& in) {
    return clamped(((s(in[0]) * u(in[1], ".h1")) - s(in[2])) >> 15, 32, 's');
  });
  expect_video("vmad.s32.u32.u32.sat $0, -$1.b2, $2.h0, $3", [&](const Inputs& in) {
    return clamped(s(in[2]) - (u(in[0], ".b2") * u(in[1], ".h0")), 32, 's');
  });
  expect_video("vmad.s32.s32.s32 $0, -$1, -$2, $3",
               [&](const Inputs& in) { return (s(in[0]) * s(in[1])) + s(in[2]); });
  expect_video("vmad.u32.u32.u32.po.shr7 $0, $1.h0, $2.h0, $3",
               [&](const Inputs& in) { return ((u(in[0], ".h0") * u(in[1], ".h0")) + u(in[2]) + 1) >> 7; });
}

TEST(VideoInstructions, PairsAndQuads) {
  struct Shape {
    int count;
    std::string mask, a, b;
    bool is_written;  // or those are the defaults
  };
  std::vector<Primary> all = primaries();
  all.push_back({"vavrg", "", [](Big a, Big b) { return (a + b + (a + b < 0 ? -1 : 1)) / 2; }});
  for (const Shape& shape : std::vector<Shape>{{2, ".h10", ".h10", ".h32", false},
                                               {2, ".h1", ".h21", ".h03", true},
                                               {4, ".b3210", ".b3210", ".b7654", false},
                                               {4, ".b310", ".b0741", ".b5522", true}}) {
    const int width = 32 / shape.count;
    const std::string operands =
        shape.is_written ? text(" $0{}, $1{}, $2{}, $3", shape.mask, shape.a, shape.b) : "";
    for (const Primary& op : all) {
      for (const std::string_view types : kTypeTriples) {
        if (op.name == "vset" && types[0] == 's') continue;
        for (const std::string mode : {op.name == "vset" ? "" : ".sat", ".add"}) {
          expect_video(
              text("{}{}{}", op.spelling(text("{}", shape.count), types), mode, operands),
              [&](const Inputs& in) {
                Big result = in[2];
                for (const char digit : shape.mask.substr(2)) {
                  const int i = digit - '0';
                  const auto source = [&](const std::string& selector, char type) {
                    return element(in[1] << 32 | in[0], selector[selector.size() - 1 - i] - '0', width, type);
                  };
                  const Big value = op.compute(source(shape.a, types[1]), source(shape.b, types[2]));
                  result = mode == ".add" ? result + value
                                          : replaced(result, i, width, clamped(value, width, types[0]));
                }
                return result;
              });
        }
      }
    }
  }
}

TEST(VideoInstructions, BadOperandsAreRefused) {
  for (const std::string code :
       {"vadd.u32.u32.u32 %r1, %r2.b4, %r3", "vadd.u32.u32.u32 %r1.b0, %r2, %r3",
        "vadd4.u32.u32.u32 %r1, %r2.b8210, %r3, %r4", "vadd2.u32.u32.u32 %r1.b0, %r2, %r3, %r4",
        "vsub.u32.u32.u32 %r1, -%r2, %r3", "vmad.s32.s32.s32 %r1, -%r2, %r3, -%r4"}) {
    EXPECT_TRUE(Machine().run_ptx(code + ";").failed_with(engine::Fault::Kind::IllegalInstruction)) << code;
  }
}

}  // namespace
}  // namespace softwarp::test
