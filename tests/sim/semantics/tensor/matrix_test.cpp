// mma, wmma and the instructions that move matrices. The layouts are the formulas of PTX ISA 9.7.14, in which
// g is the lane's group of four and t its place in that.
#include <gmock/gmock.h>

#include <numeric>

#include "support/text.h"
#include "tests/common/machine.h"
#include "tests/sim/semantics/tensor/matrices.h"

namespace softwarp::test {
namespace {

using testing::HasSubstr;

#define AT(row, column)                                     \
  [](int lane, [[maybe_unused]] int i) {                    \
    [[maybe_unused]] const int g = lane >> 2, t = lane % 4; \
    return Position{row, column};                           \
  }

struct MmaCase {
  int m, n, k;
  std::vector<std::string> types;  // "d.a.b.c"
  Layout a, b;
};

Position accumulator_position(int lane, int i) {
  return {(lane >> 2) + (i < 2 ? 0 : 8), (lane % 4 * 2) + (i & 1)};
}

std::vector<MmaCase> dense_cases() {
  const std::vector<std::string> halves = {"f32.f16.f16.f32", "f16.f16.f16.f16", "f32.bf16.bf16.f32"};
  const std::vector<std::string> words = {"f32.tf32.tf32.f32", "f64.f64.f64.f64"};
  const std::vector<std::string> bytes = {"s32.u8.s8.s32", "s32.s8.u8.s32", "f32.e4m3.e5m2.f32",
                                          "f16.e5m2.e4m3.f16"};
  const std::vector<std::string> nibbles = {"s32.u4.s4.s32", "s32.s4.u4.s32"};
  const std::vector<std::string> bits = {"s32.b1.b1.s32.and.popc", "s32.b1.b1.s32.xor.popc"};
  return {
      {8, 8, 4, {words[1]}, AT(g, t), AT(t, g)},
      {8, 8, 16, {bytes[0], bytes[1]}, AT(g, (t * 4) + i), AT((t * 4) + i, g)},
      {8, 8, 32, nibbles, AT(g, (t * 8) + i), AT((t * 8) + i, g)},
      {8, 8, 128, bits, AT(g, (t * 32) + i), AT((t * 32) + i, g)},
      {16, 8, 4, words, AT(g + (8 * i), t), AT(t, g)},
      {16, 8, 8, halves, AT(i < 2 ? g : g + 8, (t * 2) + (i & 1)), AT((t * 2) + i, g)},
      {16, 8, 8, words, AT(i % 2 == 0 ? g : g + 8, i < 2 ? t : t + 4), AT(t + (4 * i), g)},
      {16, 8, 16, halves, AT(i % 4 < 2 ? g : g + 8, (t * 2) + (i & 1) + (i < 4 ? 0 : 8)),
       AT((t * 2) + (i & 1) + (i < 2 ? 0 : 8), g)},
      {16,
       8,
       16,
       {words[1]},
       AT(i % 2 == 0 ? g : g + 8, (i * 2) + t - (i % 2 == 0 ? 0 : 2)),
       AT(t + (i * 4), g)},
      {16, 8, 16, bytes, AT(i < 4 ? g : g + 8, (t * 4) + (i & 3)), AT((t * 4) + i, g)},
      {16, 8, 32, nibbles, AT(i < 8 ? g : g + 8, (t * 8) + (i & 7)), AT((t * 8) + (i & 7), g)},
      {16, 8, 32, bytes, AT(i % 8 < 4 ? g : g + 8, (t * 4) + (i & 3) + (i < 8 ? 0 : 16)),
       AT((t * 4) + (i & 3) + (i < 4 ? 0 : 16), g)},
      {16, 8, 64, nibbles, AT(i % 16 < 8 ? g : g + 8, (t * 8) + (i & 7) + (i < 16 ? 0 : 32)),
       AT((t * 8) + (i & 7) + (i < 8 ? 0 : 32), g)},
      {16, 8, 128, bits, AT(i < 32 ? g : g + 8, (t * 32) + (i & 31)), AT((t * 32) + i, g)},
      {16, 8, 256, bits, AT(i % 64 < 32 ? g : g + 8, (t * 32) + (i & 31) + (i < 64 ? 0 : 128)),
       AT((t * 32) + (i & 31) + (i < 32 ? 0 : 128), g)},
  };
}

struct Operands {
  Fragment d, a, b, c;

  Operands(const std::string& types, int a_elements, int b_elements, int c_elements)
      : d(fragment("x", 0, types, c_elements)),
        a(fragment("a", 1, types, a_elements)),
        b(fragment("b", 2, types, b_elements)),
        c(fragment("c", 3, types, c_elements)) {}

  static Fragment fragment(const std::string& name, int position, const std::string& types, int elements) {
    return {name, position, format_named(std::string(split(types, '.')[position])), elements};
  }

  void run(Machine& machine, const std::string& instruction, const std::string& more = "") const {
    const std::string code =
        text("{} {}, {}, {}, {}{};", instruction, d.list(), a.list(), b.list(), c.list(), more);
    EXPECT_EQ(machine
                  .run_ptx(a.loads() + b.loads() + c.loads() + d.declaration() +
                               "ld.u32 %r1, [%own+262144];" + code + d.stores(),
                           {}, {32})
                  .message(),
              "");
  }
};

std::function<int(int, int)> product_for(const std::string& types) {
  if (types.find("xor") != std::string::npos) return std::bit_xor();
  return std::multiplies();
}

TEST(Matrices, EveryDenseMmaFollowsTheManualsLayouts) {
  Machine machine;
  const std::span<uint8_t> memory = machine.memory<uint8_t>();
  for (const auto& [m, n, k, all_types, a_layout, b_layout] : dense_cases()) {
    for (const std::string& types : all_types) {
      const std::string instruction = text("mma.sync.aligned.m{}n{}k{}.row.col.{}", m, n, k, types);
      SCOPED_TRACE(instruction);
      const Operands operands(types, m * k / 32, k * n / 32, m * n / 32);
      const Matrix a(m, k, operands.a.format, 1), b(k, n, operands.b.format, 2),
          c(m, n, operands.c.format, 3);
      operands.a.fill(memory, 32, a, a_layout);
      operands.b.fill(memory, 32, b, b_layout);
      operands.c.fill(memory, 32, c, accumulator_position);
      for (const SimdLevel level : simd_levels()) {
        machine.simd = level;
        std::ranges::fill(memory.first(Fragment::kRegionBytes), 0);
        operands.run(machine, instruction);
        operands.d.expect(memory, 32, multiply_add(a, b, c, product_for(types)), accumulator_position);
      }
    }
  }
}

// The four products are stacked: each has 8 rows of A and C, and 8 columns of B.
TEST(Matrices, TheOldestMmaIsFourProducts) {
  const Layout along_k = AT((g % 4 * 8) + t + (lane < 16 ? 0 : 4), i);
  const Layout across_k = AT((g % 4 * 8) + (i % 4) + (lane < 16 ? 0 : 4), t);
  const Layout floats =
      AT((g % 4 * 8) + (lane & 1) + (i & 2) + (lane < 16 ? 0 : 4), (i & 4) + (lane & 2) + (i & 1));
  for (const std::string types : {"f16.f16.f16.f16", "f32.f16.f16.f16", "f32.f16.f16.f32"}) {
    for (const std::string layouts : {"row.row", "row.col", "col.row", "col.col"}) {
      SCOPED_TRACE(text("{} {}", layouts, types));
      Machine machine;
      const std::span<uint8_t> memory = machine.memory<uint8_t>();
      const Operands operands(types, 4, 4, 8);
      const Matrix a(32, 4, operands.a.format, 1), b(32, 4, operands.b.format, 2);
      Matrix c(32, 8, operands.c.format, 3);
      operands.a.fill(memory, 32, a, layouts.starts_with("row") ? along_k : across_k);
      operands.b.fill(memory, 32, b, layouts.ends_with("col") ? along_k : across_k);
      operands.c.fill(memory, 32, c, types.ends_with("f16") ? along_k : floats);
      operands.run(machine, text("mma.sync.aligned.m8n8k4.{}.{}", layouts, types));
      for (int i = 0; i < 32 * 8 * 4; ++i)
        c.at(i / 32, i / 4 % 8) += a.at(i / 32, i % 4) * b.at((i / 256 * 8) + (i / 4 % 8), i % 4);
      operands.d.expect(memory, 32, c, types.starts_with("f16") ? along_k : floats);
    }
  }
}

// Of each chunk of four grains, two are stored. `nibble_of` gives the lane in its group and the nibble that
// say which.
void expect_sparse_product(int k, const std::string& types, int selector,
                           const std::function<Position(int, int)>& nibble_of) {
  SCOPED_TRACE(text("k{} {} {}", k, types, selector));
  Machine machine;
  const std::span<uint8_t> memory = machine.memory<uint8_t>();
  const Operands operands(types, k / 4, k / 4, 4);
  const int per_word = static_cast<int>(32 / operands.a.format.bits);
  const int stored_per_chunk = per_word == 1 ? 1 : per_word == 8 ? 4 : 2;
  const Matrix stored(16, k / 2, operands.a.format, 1), b(k, 8, operands.b.format, 2),
      c(16, 8, operands.c.format, 3);
  Matrix a(16, k, operands.a.format, 4);
  const std::span<int32_t> metadata = machine.memory().subspan(262144 / 4, 32);
  for (int row = 0; row < 16; ++row) {
    for (int column = 0; column < k; ++column) a.at(row, column) = 0;
    for (int j = 0; j < k / 2; ++j) {
      const int chunk = j / stored_per_chunk;
      const int nibble =
          std::array{
              0b0100, 0b1110, 0b1000, 0b1001, 0b1100, 0b1101}[((row * 7) + (chunk * 5) + (row * chunk)) %
                                                              (per_word == 1 ? 2 : 6)];
      const auto [lane, place] = nibble_of(row / 8, chunk);
      metadata[(row % 8 * 4) + lane] |= nibble << (4 * place);
      const int grain = stored_per_chunk / 2;
      const int within =
          grain == 0 ? nibble == 0b1110 : ((nibble >> (j / grain % 2 * 2) & 3) * grain) + (j % grain);
      a.at(row, (2 * stored_per_chunk * chunk) + within) = stored.at(row, j);
    }
  }
  operands.a.fill(memory, 32, stored, [&](int lane, int i) {
    return Position{(lane / 4) + (i / per_word % 2 * 8),
                    (((i / per_word / 2 * 4) + (lane % 4)) * per_word) + (i % per_word)};
  });
  operands.b.fill(memory, 32, b, [&](int lane, int i) {
    return Position{(((i / per_word * 4) + (lane % 4)) * per_word) + (i % per_word), lane / 4};
  });
  operands.c.fill(memory, 32, c, accumulator_position);
  operands.run(machine, text("mma.sp::ordered_metadata.sync.aligned.m16n8k{}.row.col.{}", k, types),
               text(", %r1, {}", selector));
  operands.d.expect(memory, 32, multiply_add(a, b, c), accumulator_position);
}

// The metadata's layouts are those of CUTLASS's ELayout, which the slower tests run.
TEST(Matrices, SparseMmaTakesTheElementsThatItsMetadataNames) {
  for (const auto& [types, k] :
       {std::pair("f32.f16.f16.f32", 16), {"f32.bf16.bf16.f32", 16}, {"f32.tf32.tf32.f32", 8}}) {
    for (int selector = 0; selector < 4; ++selector)
      expect_sparse_product(k, types, selector,
                            [&](int half, int chunk) { return Position{selector, (4 * half) + chunk}; });
    for (int selector = 0; selector < 2; ++selector) {
      expect_sparse_product(2 * k, types, selector, [&](int half, int chunk) {
        return Position{(2 * selector) + (chunk / 4), (4 * half) + (chunk % 4)};
      });
    }
  }
  const auto from_all_lanes = [](int half, int chunk) { return Position{half + (chunk / 8 * 2), chunk % 8}; };
  for (const auto& [types, k] : {std::pair("s32.s8.u8.s32", 32), {"s32.s4.u4.s32", 64}}) {
    for (int selector = 0; selector < 2; ++selector)
      expect_sparse_product(k, types, selector,
                            [&](int half, int chunk) { return Position{(2 * selector) + half, chunk}; });
    expect_sparse_product(2 * k, types, 0, from_all_lanes);
  }
  expect_sparse_product(64, "f32.e5m2.e4m3.f32", 0, from_all_lanes);
}

void expect_wmma(int m, int n, int k, const std::string& input, const std::string& sum,
                 const std::string& layouts, const std::string& more = "") {
  constexpr int kStride = 256, kRegion = 1 << 17;
  SCOPED_TRACE(text("m{}n{}k{} {} {} {}", m, n, k, input, sum, layouts));
  Machine machine;
  const std::span<uint8_t> memory = machine.memory<uint8_t>();
  const Format &in = format_named(input), &out = format_named(sum);
  const std::array matrices = {Matrix(m, k, in, 1), Matrix(k, n, in, 2), Matrix(m, n, out, 3)};
  const std::array<Fragment, 3> fragments = {{{"a", 0, in, input == "f16" ? 16 : m * k / 32},
                                              {"b", 0, in, input == "f16" ? 16 : k * n / 32},
                                              {"c", 0, out, m * n / 32}}};
  const std::vector<std::string_view> words = split(layouts, '.');
  const auto index = [&](int part, int row, int column) {
    return words[part] == "row" ? (row * kStride) + column : (column * kStride) + row;
  };
  const std::string shape = text("sync.aligned.m{}n{}k{}", m, n, k);
  std::string code;
  for (int part = 0; part < 3; ++part) {
    const Matrix& matrix = matrices[part];
    const Fragment& own = fragments[part];
    for (int i = 0; i < matrix.rows() * matrix.columns(); ++i) {
      const int row = i / matrix.columns(), column = i % matrix.columns();
      put(memory.subspan(part * kRegion), index(part, row, column), own.format, matrix.at(row, column));
    }
    code += text("{} wmma.load.{}.{}.{}.{} {}, [%base+{}], {};", own.declaration(), own.name, shape,
                 words[part], own.format.name, own.list(), part * kRegion, kStride);
  }
  const std::string c = fragments[2].list();
  code += text("wmma.mma{}.{}.{}.{}.{}{}.{} {}, {}, {}, {};", more, shape, words[0], words[1], sum,
               input == "f16" ? "" : text(".{0}.{0}", input), sum, c, fragments[0].list(),
               fragments[1].list(), c);
  code +=
      text("wmma.store.d.{}.{}.global.{} [%base+{}], {}, {};", shape, words[3], sum, 3 * kRegion, c, kStride);
  ASSERT_EQ(machine.run_ptx(code, {}, {32}).message(), "");
  const Matrix d = multiply_add(matrices[0], matrices[1], matrices[2], product_for(more));
  for (int i = 0; i < m * n; ++i)
    ASSERT_TRUE(holds(memory.subspan(3 * kRegion), index(3, i / n, i % n), out, d.at(i / n, i % n))) << i;
}

TEST(Matrices, WmmaHasEveryShapeTypeAndLayout) {
  for (const std::string layouts : {"row.col.row.col", "col.row.col.row"}) {
    for (const int m : {8, 16, 32}) {
      for (const auto& [input, sum] :
           {std::pair("f16", "f16"), {"f16", "f32"}, {"bf16", "f32"}, {"s8", "s32"}, {"u8", "s32"}})
        expect_wmma(m, 256 / m, 16, input, sum, layouts);
    }
    expect_wmma(16, 16, 8, "tf32", "f32", layouts);
    expect_wmma(8, 8, 4, "f64", "f64", layouts);
  }
  expect_wmma(8, 8, 32, "s4", "s32", "row.col.row.col");
  expect_wmma(8, 8, 32, "u4", "s32", "row.col.col.row");
  expect_wmma(8, 8, 128, "b1", "s32", "row.col.row.row", ".xor.popc");
  expect_wmma(8, 8, 128, "b1", "s32", "row.col.row.row", ".and.popc");
}

// Every element of each operand is the same. Gives the first result.
uint64_t uniform_product(const std::string& form, uint64_t a, uint64_t b, uint64_t c) {
  Machine machine;
  const bool is_wide = form.find("f64") != std::string::npos;
  const std::string code =
      is_wide
          ? "mma.sync.aligned.row.col.{0} {{%d1, %d2}}, {{%d3}}, {{%d4}}, {{%d5, %d5}}; st.b64 [%base], %d1;"
          : "mma.sync.aligned.row.col.{0} {{%r1, %r2, %r6, %r7}}, {{%r3, %r3}}, {{%r4}}, {{%r5, %r5, %r5, "
            "%r5}}; st.b32 [%base], %r1;";
  const std::string setup = text("mov.b{0} %{1}3, {2}; mov.b{0} %{1}4, {3}; mov.b{0} %{1}5, {4};",
                                 is_wide ? 64 : 32, is_wide ? 'd' : 'r', a, b, c);
  EXPECT_EQ(machine.run_ptx(setup + std::vformat(code, std::make_format_args(form)), {}, {32}).message(), "");
  return machine.memory<uint64_t>()[0];
}

TEST(Matrices, IntegersWrapOrSaturate) {
  constexpr uint32_t kProducts = 16 * 127 * 127;
  EXPECT_EQ(uniform_product("m16n8k16.s32.s8.s8.s32", 0x7f7f7f7f, 0x7f7f7f7f, 0x7fffffff),
            0x7fffffff + kProducts);
  EXPECT_EQ(uniform_product("m16n8k16.satfinite.s32.s8.s8.s32", 0x7f7f7f7f, 0x7f7f7f7f, 0x7fffffff),
            0x7fffffff);
  EXPECT_EQ(uniform_product("m16n8k16.satfinite.s32.s8.s8.s32", 0x81818181, 0x7f7f7f7f, 0x80000001),
            0x80000000);
}

TEST(Matrices, FloatsKeepTheirSpecialValues) {
  const auto bits = [](float value) { return std::bit_cast<uint32_t>(value); };
  const std::string halves = "m16n8k8.f32.f16.f16.f32";
  EXPECT_EQ(uniform_product(halves, 0x00010001, 0x00010001, 0), bits(8 * 0x1p-48F));  // subnormals
  EXPECT_EQ(uniform_product(halves, 0x7bff7bff, 0x78007800, 0), bits(8 * 65504.0F * 32768));
  EXPECT_EQ(uniform_product(halves, 0xfc003c00, 0x3c003c00, 0), bits(-INFINITY));
  EXPECT_EQ(uniform_product(halves, 0x7c003c00, 0x00003c00, 0), 0x7fffffff);
  EXPECT_EQ(uniform_product(halves, 0x7c013c00, 0x3c003c00, 0), 0x7fffffff);
  const std::string bytes = "m16n8k16.f32.e4m3.e5m2.f32";
  EXPECT_EQ(uniform_product(bytes, 0x7e7e7e7e, 0x01010101, 0), bits(16 * 448 * 0x1p-16F));
  EXPECT_EQ(uniform_product(bytes, 0x7f383838, 0x3c3c3c3c, 0), 0x7fffffff);
  EXPECT_EQ(uniform_product(bytes, 0x38383838, 0x7c3c3c3c, 0), bits(INFINITY));
  // The low 13 bits do not count.
  EXPECT_EQ(uniform_product("m16n8k4.f32.tf32.tf32.f32", bits(1) + 0x1fff, bits(1), 0), bits(4));
}

TEST(Matrices, DoublesRoundAsTheyAreTold) {
  const auto bits = [](double value) { return std::bit_cast<uint64_t>(value); };
  EXPECT_EQ(uniform_product("m8n8k4.f64.f64.f64.f64", bits(0x1p-40), bits(0x1p-40), bits(1)), bits(1));
  EXPECT_EQ(uniform_product("m8n8k4.f64.f64.f64.f64.rp", bits(0x1p-40), bits(0x1p-40), bits(1)), bits(1) + 4);
  EXPECT_EQ(uniform_product("m8n8k4.f64.f64.f64.f64.rz", bits(-0x1p-40), bits(0x1p-40), bits(1)),
            bits(1) - 4);
}

TEST(Matrices, ResultsMayLandInAnyOfTheSources) {
  Machine machine;
  machine.run_ptx(R"(mov.f32 %r1, 1.0; mov.f32 %r2, 2.0; mov.f32 %r3, 3.0; mov.f32 %r4, 4.0; mov.b32 %r5, 0;
    mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {%r1, %r2, %r3, %r4}, {%r1, %r2}, {%r1}, {%r4, %r3, %r2, %r1};
    st.v4.b32 [%base], {%r1, %r2, %r3, %r4};)",
                  {}, {32});
  EXPECT_THAT(machine.floats(4), testing::ElementsAre(4 + 4, 4 + 3, 8 + 2, 8 + 1));
}

// Row r of shared memory holds 8 r to 8 r + 7, and lane l names row 31 - l.
TEST(Matrices, LdmatrixAndStmatrixMoveRowsOfSixteenBytes) {
  const std::string setup = R"(mad.wide.u32 %d1, %r0, 16, %base; ld.v4.b32 {%r1, %r2, %r3, %r4}, [%d1];
    mov.u32 %r10, tile; mad.lo.u32 %r11, %r0, 16, %r10; mad.lo.u32 %r12, %r0, -16, %r10;)";
  for (const bool transposes : {false, true}) {
    Machine machine;
    const std::span<uint16_t> memory = machine.memory<uint16_t>();
    std::iota(memory.begin(), memory.begin() + 256, 0);
    const std::string form = text("sync.aligned.m8n8.x4{}.shared.b16", transposes ? ".trans" : "");
    const char* four = "{%r1, %r2, %r3, %r4}";
    machine.run_ptx(text("{}st.shared.v4.b32 [%r11], {}; bar.warp.sync -1; ldmatrix.{} {}, [%r12+496];"
                         "st.v4.b32 [%d1+512], {}; movmatrix.sync.aligned.m8n8.trans.b16 %r5, %r1;"
                         "st.b32 [%own+1536], %r5; stmatrix.{} [%r11], {}; bar.warp.sync -1;"
                         "ld.shared.v4.b32 {}, [%r11]; st.v4.b32 [%d1+1024], {};",
                         setup, four, form, four, four, form, four, four, four),
                    {}, {32}, ".shared .align 16 .b8 tile[512];");
    const auto element = [](int matrix, int row, int column, bool turned) {
      return (8 * (31 - (8 * matrix) - (turned ? column : row))) + (turned ? row : column);
    };
    for (int i = 0; i < 256; ++i) {
      ASSERT_EQ(memory[256 + i], element(i / 2 % 4, i / 32, (i / 8 % 4 * 2) + (i % 2), transposes)) << i;
      ASSERT_EQ(memory[512 + i], (8 * (31 - (i / 8))) + (i % 8)) << i;
      ASSERT_EQ(memory[768 + (i % 64)], element(0, i % 64 / 8, i % 8, !transposes)) << i;
    }
  }
}

constexpr const char* kOnes =
    "mov.f32 %r2, 1.0; mov.f32 %r3, 0.0; "
    "mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {%r4, %r5, %r6, %r7}, {%r2, %r2}, {%r2}, {%r3, %r3, "
    "%r3, %r3};";

// Lane 0 spins for long enough that the others are let past the end of the branch.
TEST(Matrices, AProductWaitsForLanesThatAreStillBusy) {
  Machine machine;
  const Outcome outcome = machine.run_ptx(std::string(R"(setp.ne.u32 %p1, %r0, 0; @%p1 bra go;
    spin: ld.volatile.u32 %r1, [%base+512]; add.u32 %r8, %r8, 1; setp.lt.u32 %p2, %r8, 1000; @%p2 bra spin;
    go: )") + kOnes + "st.f32 [%own], %r4;",
                                          {}, {32});
  EXPECT_EQ(outcome.message(), "");
  EXPECT_THAT(machine.floats(32), testing::Each(4));
}

TEST(Matrices, MistakesAreNamed) {
  Machine machine;
  const auto message = [&](const std::string& code, uint32_t threads = 32) {
    return machine.run_ptx(code, {}, {threads}, ".shared .align 16 .b8 tile[512];").message();
  };
  EXPECT_THAT(message(kOnes, 20), HasSubstr("needs all 32 threads of its warp, but only 20"));
  EXPECT_THAT(message("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r1}, [tile+8];"),
              HasSubstr("misaligned read of 16 bytes"));
  EXPECT_THAT(message("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r1}, [tile+512];"),
              HasSubstr("offset 512 of the block's 512"));
  EXPECT_THAT(message("ldmatrix.sync.aligned.m8n8.x1.b16 {%r1}, [%base];"),
              HasSubstr("needs an address in shared memory"));
  EXPECT_THAT(message("wmma.load.a.sync.aligned.row.m8n8k4.f64 {%d1}, [%own];"),
              HasSubstr("the same address and stride"));
  EXPECT_THAT(
      message("wmma.load.a.sync.aligned.row.m8n8k4.f64 {%d1}, [%base], 1048576; st.b64 [%base], %d1;"),
      HasSubstr("illegal read"));
}

TEST(Matrices, AnInstructionThatTheTargetLacksIsRefused) {
  Machine machine;
  const auto refusal = [&](const std::string& target, const std::string& code) {
    machine.target = target;
    return input_error_of([&] { machine.run_ptx("exit;" + code, {}, {32}); });
  };
  EXPECT_THAT(refusal("sm_75", kOnes), HasSubstr("needs sm_80, but the PTX is for sm_75"));
  EXPECT_EQ(refusal("sm_80", kOnes), "");
  EXPECT_THAT(refusal("sm_86", "cvt.rn.satfinite.e4m3x2.f32 %h1, %r1, %r1;"), HasSubstr("needs sm_89"));
  EXPECT_THAT(refusal("sm_89", "ld.shared::cluster.u32 %r1, [%r2];"), HasSubstr("needs sm_90"));
  EXPECT_THAT(refusal("sm_90", "wgmma.fence.sync.aligned;"),
              HasSubstr("needs sm_90a, but the PTX is for sm_90"));
  EXPECT_THAT(refusal("sm_100a", "wgmma.fence.sync.aligned;"), HasSubstr("needs sm_90a"));
  EXPECT_EQ(refusal("sm_90a", "wgmma.fence.sync.aligned;"), "");
}

#undef AT

}  // namespace
}  // namespace softwarp::test
