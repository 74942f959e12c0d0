// tests/tensor holds the rule against cards, whose recorded rows have only ordinary values. This holds its
// vectorised form against its plain one, for all values.
#include <gmock/gmock.h>

#include "sim/semantics/arithmetic/float_rules.h"
#include "sim/semantics/tensor/sum_rule.h"
#include "tests/common/machine.h"
#include "tests/sim/semantics/oracles/edge_values.h"

namespace softwarp::test {
namespace {

// A thread's registers for m16n8k8 in TF32: PTX ISA 9.7.14.5.7.
struct Registers {
  std::array<float, 4> a, c, d;
  std::array<float, 2> b;
  std::array<float, 2> padding;
};

// Mostly near one power of two, so that terms cancel and lose bits.
float draw(std::mt19937_64& random, int exponent, uint32_t kept_bits) {
  const float near = std::ldexp(std::uniform_real_distribution(-2.0F, 2.0F)(random),
                                exponent - static_cast<int>(random() % 4));
  const uint32_t bits =
      random() % 40 == 0 ? oracle::edge_float(8, 23, random) : std::bit_cast<uint32_t>(near);
  return std::bit_cast<float>(bits & kept_bits);
}

float expected(const semantics::SumRule& rule, std::span<const Registers> warp, unsigned lane,
               unsigned element) {
  const unsigned column = (lane % 4 * 2) + (element % 2);
  std::array<float, 8> a{};
  std::array<float, 8> b{};
  for (unsigned k = 0; k < 8; ++k) {
    a[k] = warp[(lane & ~3U) + (k % 4)].a[(element / 2) + (k / 4 * 2)];
    b[k] = warp[(4 * column) + (k % 4)].b[k / 4];
  }
  float sum = warp[lane].c[element];
  for (unsigned k = 0; k < 8; k += rule.group)
    sum = semantics::aligned_sum(rule, std::span(a).subspan(k, rule.group),
                                 std::span(b).subspan(k, rule.group), sum);
  return semantics::canonical(sum);
}

TEST(TensorSums, EveryVectorUnitFollowsTheRule) {
  constexpr unsigned kWarps = 512;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the test repeats
  for (const auto& [device, group, sum_bits] : {std::tuple("a100", 4U, 24), {"h100", 8U, 25}}) {
    const semantics::SumRule rule{
        .group = group, .sum_bits = sum_bits, .result_bits = 23, .least_a = -126, .least_b = -126};
    for (const SimdLevel simd : simd_levels()) {
      Machine machine({}, device);
      machine.target = "sm_80";
      machine.simd = simd;
      const std::span<Registers> threads = machine.memory<Registers>().first(32 * kWarps);
      for (unsigned thread = 0; thread < threads.size(); ++thread) {
        const int exponent = static_cast<int>(thread / 32 % 150) - 80;
        for (float& value : threads[thread].a) value = draw(random, exponent, ~0x1fffU);
        for (float& value : threads[thread].b) value = draw(random, exponent, ~0x1fffU);
        for (float& value : threads[thread].c) value = draw(random, 2 * exponent, ~0U);
      }
      const Outcome outcome = machine.run_ptx(
          "mad.wide.u32 %d1, %r0, 64, %base; ld.v4.b32 {%r1, %r2, %r3, %r4}, [%d1];"
          "ld.v4.b32 {%r5, %r6, %r7, %r8}, [%d1+16]; ld.v2.b32 {%r9, %r10}, [%d1+48];"
          "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%r5, %r6, %r7, %r8}, {%r1, %r2, %r3, %r4},"
          "{%r9, %r10}, {%r5, %r6, %r7, %r8}; st.v4.b32 [%d1+32], {%r5, %r6, %r7, %r8};",
          {kWarps}, {32});
      ASSERT_EQ(outcome.message(), "");
      for (unsigned i = 0; i < 4 * threads.size(); ++i) {
        const float wanted = expected(rule, threads.subspan(i / 128 * 32, 32), i / 4 % 32, i % 4);
        ASSERT_EQ(std::bit_cast<uint32_t>(threads[i / 4].d[i % 4]), std::bit_cast<uint32_t>(wanted))
            << device << ' ' << i;
      }
    }
  }
}

}  // namespace
}  // namespace softwarp::test
