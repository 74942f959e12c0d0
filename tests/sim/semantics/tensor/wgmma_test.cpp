// wgmma. The layouts in shared memory are the canonical ones of PTX ISA 9.7.15.5.1.2.1.3.
#include <gmock/gmock.h>

#include "support/text.h"
#include "tests/common/machine.h"
#include "tests/sim/semantics/tensor/matrices.h"

namespace softwarp::test {
namespace {

constexpr size_t kImage = 4 * Fragment::kRegionBytes, kOperandBytes = 32768;

// Copies an image from global memory, and leaves its shared address in %d10.
const std::string& stage_image() {
  static const std::string kCode =
      text(R"(mov.u64 %d10, tile; mad.wide.u32 %d11, %r0, 16, %d10; mad.wide.u32 %d12, %r0, 16, %base;
    copy: ld.v2.b64 {{%d13, %d14}}, [%d12+{}]; st.shared.v2.b64 [%d11], {{%d13, %d14}};
    add.u64 %d11, %d11, 2048; add.u64 %d12, %d12, 2048; add.u32 %r10, %r10, 2048; setp.lt.u32 %p10, %r10, {}; @%p10 bra copy;
    fence.proxy.async; bar.sync 0; shr.u64 %d10, %d10, 4;)",
           kImage, 2 * kOperandBytes);
  return kCode;
}

struct Arrangement {
  int span = 16;  // of the swizzle, in bytes
  bool is_transposed = false;
  int first_row = 0;  // of 128 bytes, at which the pattern starts

  static constexpr int kLeading = 2048, kStride = 1024;

  // In bytes. k counts elements of `bits`.
  int offset_of(int mn, int k, int bits) const {
    const int along = k * bits / 8;
    int offset = (mn % 8 * span) + (mn / 8 * kStride) +
                 (span == 16 ? (along / 16 * 8 * kLeading) + (along % 16) : along);
    if (is_transposed && span == 16)
      offset = (mn % 8 * 2) + (mn / 8 * kStride) + (k % 8 * 16) + (k / 8 * 8 * kLeading);
    if (is_transposed && span != 16)
      offset = (2 * mn % span) + (2 * mn / span * kLeading) + (k % 8 * span) + (k / 8 * kStride);
    return (128 * first_row) + (offset ^ ((offset >> 3) & (span - 16)));
  }

  uint64_t descriptor(size_t start) const {
    const uint64_t mode = span == 128 ? 1 : span == 64 ? 2 : span == 32 ? 3 : 0;
    return ((start + (128 * first_row)) >> 4) | (uint64_t{span == 16 ? 8U : 1U} * kLeading >> 4 << 16) |
           (uint64_t{kStride} >> 4 << 32) | (static_cast<uint64_t>(first_row) << 49) | (mode << 62);
  }
};

struct WgmmaCase {
  std::string types = "f32.f16.f16";
  int n = 24;
  std::optional<Arrangement> a = Arrangement{};  // nothing for registers
  Arrangement b = {};
  int a_sign = 1, b_sign = 1;
  bool adds = true;
};

void expect_wgmma(const WgmmaCase& test) {
  Machine machine({}, "h100");
  machine.target = "sm_90a";
  const std::span<uint8_t> memory = machine.memory<uint8_t>();
  const auto format = [&](int position) {
    return format_named(std::string(split(test.types, '.')[position]));
  };
  const int bits = static_cast<int>(format(1).bits);
  const int k = 256 / bits, per_word = 32 / bits;
  const Matrix a(64, k, format(1), 1), b(k, test.n, format(2), 2);
  Matrix c(64, test.n, format(0), 3);
  const Fragment sums{"x", 0, format(0), test.n / 2}, rows{"a", 1, format(1), 4 * per_word};
  const Layout sums_layout = [](int thread, int i) {
    return Position{(thread / 32 * 16) + (thread % 32 / 4) + (i / 2 % 2 * 8),
                    (i / 4 * 8) + (thread % 4 * 2) + (i % 2)};
  };
  sums.fill(memory, 128, c, sums_layout);
  rows.fill(memory, 128, a, [&](int thread, int i) {
    return Position{(thread / 32 * 16) + (thread % 32 / 4) + (i / per_word % 2 * 8),
                    (((i / per_word / 2 * 4) + (thread % 4)) * per_word) + (i % per_word)};
  });
  const auto place = [&](size_t start, const Arrangement& arrangement, int mn, int i, const Format& own,
                         int value) {
    put(memory.subspan(kImage + start + arrangement.offset_of(mn, i, bits)), bits == 1 ? i % 8 : 0, own,
        value);
  };
  for (int i = 0; i < k; ++i) {
    for (int row = 0; test.a && row < 64; ++row) place(0, *test.a, row, i, format(1), a.at(row, i));
    for (int column = 0; column < test.n; ++column)
      place(kOperandBytes, test.b, column, i, format(2), b.at(i, column));
  }

  std::string product = text("wgmma.mma_async.sync.aligned.m64n{}k{}.{} {}, {}, %d2, %p1", test.n, k,
                             test.types, sums.list(), test.a ? "%d1" : rows.list());
  if (format(1).exponent_bits != 0) product += text(", {}, {}", test.a_sign, test.b_sign);
  if (bits == 16 && test.a) product += text(", {:d}", test.a->is_transposed);
  if (bits == 16) product += text(", {:d}", test.b.is_transposed);
  SCOPED_TRACE(text("{} with spans of {} and {}", product, test.a.value_or(Arrangement{}).span, test.b.span));
  const std::string code = text(
      "add.u64 %d1, %d10, {}; add.u64 %d2, %d10, {}; setp.ne.u32 %p1, {:d}, 0; wgmma.fence.sync.aligned; {};"
      "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;",
      test.a.value_or(Arrangement{}).descriptor(0), test.b.descriptor(kOperandBytes), test.adds, product);
  ASSERT_EQ(machine
                .run_ptx(stage_image() + sums.loads() + rows.loads() + code + sums.stores(), {}, {128},
                         ".shared .align 1024 .b8 tile[65536];")
                .message(),
            "");
  for (int i = 0; !test.adds && i < 64 * test.n; ++i) c.at(i % 64, i / 64) = 0;
  sums.expect(memory, 128,
              multiply_add(a, b, c, [&](int x, int y) { return test.a_sign * x * test.b_sign * y; }),
              sums_layout);
}

TEST(Wgmma, ReadsEverySwizzleInEitherDirection) {
  for (const int span : {16, 32, 64, 128}) {
    expect_wgmma({.n = 72, .a = {{span, false}}, .b = {span, true}});
    expect_wgmma({.n = 72, .a = {{span, true}}, .b = {span, false}});
  }
}

TEST(Wgmma, HasEveryTypeFromRegistersAndSharedMemory) {
  for (const std::string types : {"f16.f16.f16", "f32.bf16.bf16", "f32.tf32.tf32", "f32.e4m3.e5m2",
                                  "f16.e5m2.e4m3", "s32.s8.u8", "s32.b1.b1.and.popc"}) {
    expect_wgmma({.types = types, .a = {{64}}, .b = {16}});
    expect_wgmma({.types = types, .a = std::nullopt, .b = {128}});
  }
}

TEST(Wgmma, NegatesOverwritesAndFollowsTheBaseOffset) {
  expect_wgmma({.a_sign = -1});
  expect_wgmma({.a_sign = -1, .b_sign = -1});
  expect_wgmma({.adds = false});
  expect_wgmma({.types = "s32.u8.u8", .adds = false});
  expect_wgmma({.n = 248, .b = {.span = 128, .first_row = 3}});
}

// The first warp overwrites B as soon as its own wait is over.
TEST(Wgmma, OneWarpsWaitCoversItsWarpgroup) {
  Machine machine({}, "h100");
  machine.target = "sm_90a";
  std::ranges::fill(machine.memory<float>().subspan(kImage / 4, kOperandBytes / 2), 1);
  const Outcome outcome = machine.run_ptx(stage_image() + R"(
    wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {%r1, %r2, %r3, %r4}, %d10, %d10, 0, 1, 1;
    wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
    mov.u32 %r5, tile; mad.lo.u32 %r5, %r0, 4, %r5; st.shared.u32 [%r5], 0; st.f32 [%own], %r1;)",
                                          {}, {128}, ".shared .align 1024 .b8 tile[65536];");
  EXPECT_EQ(outcome.message(), "");
  EXPECT_THAT(machine.floats(128), testing::Each(8));
}

}  // namespace
}  // namespace softwarp::test
