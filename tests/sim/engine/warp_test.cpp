// Divergence, collectives, barriers and forward progress.
#include <gmock/gmock.h>

#include "support/text.h"
#include "tests/common/machine.h"

namespace softwarp::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

// Runs `body` with and without timing and on every vector unit, and compares each thread's %r1.
void expect_results(const std::string& body, uint32_t threads,
                    const std::function<uint32_t(uint32_t)>& expected) {
  for (const SimdLevel simd : simd_levels()) {
    for (const bool timed : {false, true}) {
      Machine machine;
      machine.simd = simd;
      machine.timed = timed;
      ASSERT_EQ(machine.run_ptx(body + " st.global.u32 [%own], %r1;", {1}, {threads}).message(), "") << body;
      for (uint32_t t = 0; t < threads; ++t)
        ASSERT_EQ(machine.memory<uint32_t>()[t], expected(t)) << "thread " << t << ": " << body;
    }
  }
}

// The same collective, reached by the odd and the even lanes in different places.
std::string from_two_places(const std::string& code) {
  return text("and.b32 %r9, %r0, 1; setp.eq.u32 %p9, %r9, 0; @%p9 bra even; {0} bra join; even: {0} join:",
              code);
}

void expect_collective(const std::string& code, const std::function<uint32_t(uint32_t)>& expected) {
  expect_results(code, 32, expected);
  expect_results(from_two_places(code), 32, expected);
}

TEST(Collectives, Shuffles) {
  expect_collective("shfl.sync.down.b32 %r1, %r0, 3, 31, -1;", [](uint32_t t) { return t < 29 ? t + 3 : t; });
  expect_collective("shfl.sync.up.b32 %r1, %r0, 3, 0, -1;", [](uint32_t t) { return t >= 3 ? t - 3 : t; });
  expect_collective("mov.u32 %r1, %r0; shfl.sync.bfly.b32 %r1, %r1, 5, 31, -1;",
                    [](uint32_t t) { return t ^ 5; });
  expect_collective("not.b32 %r2, %r0; shfl.sync.idx.b32 %r1, %r0, %r2, 31, -1;",
                    [](uint32_t t) { return 31 - t; });
  // Segments of 8 lanes.
  expect_collective("shfl.sync.idx.b32 %r1, %r0, 10, 0x181f, -1;",
                    [](uint32_t t) { return (t / 8 * 8) + 2; });
  expect_collective("shfl.sync.up.b32 %r1, %r0, 1, 0x1800, -1;",
                    [](uint32_t t) { return t % 8 ? t - 1 : t; });
  expect_collective("shfl.sync.down.b32 %r2|%p1, %r0, 2, 0x181f, -1; selp.u32 %r1, %r2, 99, %p1;",
                    [](uint32_t t) { return t % 8 < 6 ? t + 2 : 99; });
}

// PTX leaves it undefined, and docs/reference/ptx.md says 0.
TEST(Collectives, AShuffleFromAnAbsentLaneGivesZero) {
  expect_results("add.u32 %r2, %r0, 100; shfl.sync.down.b32 %r1, %r2, 4, 31, -1;", 20,
                 [](uint32_t t) { return t < 16 ? t + 104 : 0; });
}

TEST(Collectives, Votes) {
  const std::string halves =
      "setp.lt.u32 %p1, %r0, 20; setp.lt.u32 %p2, %r0, 16; selp.b32 %r2, 0xffff, 0xffff0000, %p2;";
  expect_collective(halves + "vote.sync.ballot.b32 %r1, !%p1, -1;", [](uint32_t) { return 0xfff00000; });
  expect_collective(halves + "vote.ballot.sync.b32 %r1, %p1, %r2;",
                    [](uint32_t t) { return t < 16 ? 0xffff : 0xf0000; });
  expect_collective(halves + "vote.sync.all.pred %p3, %p1, %r2; selp.u32 %r1, 1, 0, %p3;",
                    [](uint32_t t) { return t < 16; });
  expect_collective(halves + "vote.sync.any.pred %p3, !%p1, %r2; selp.u32 %r1, 1, 0, %p3;",
                    [](uint32_t t) { return t >= 16; });
  expect_collective(halves + "vote.sync.uni.pred %p3, !%p1, %r2; selp.u32 %r1, 1, 0, %p3;",
                    [](uint32_t t) { return t < 16; });
}

TEST(Collectives, MatchAndRedux) {
  expect_collective("shr.u32 %r2, %r0, 2; mov.b64 %d1, {0, %r2}; match.any.sync.b64 %r1, %d1, -1;",
                    [](uint32_t t) { return 0xfU << (t / 4 * 4); });
  expect_collective("match.all.sync.b32 %r1|%p1, 7, -1; @!%p1 trap;", [](uint32_t) { return ~0U; });
  expect_collective("match.all.sync.b32 %r1|%p1, %r0, -1; @%p1 trap;", [](uint32_t) { return 0; });
  expect_collective("redux.sync.add.u32 %r1, %r0, -1;", [](uint32_t) { return 496; });
  expect_collective("sub.s32 %r2, %r0, 4; redux.sync.min.s32 %r1, %r2, -1;", [](uint32_t) { return -4; });
}

TEST(Collectives, ElectionsAndTheFormsWithoutAMask) {
  Machine machine;
  machine.run_ptx(
      "setp.lt.u32 %p1, %r0, 2; @%p1 exit; elect.sync %r1|%p2, 0x1c; selp.u32 %r2, 10, 0, %p2;"
      "add.u32 %r1, %r1, %r2; st.global.u32 [%own], %r1;",
      {}, {5});
  const std::vector<int32_t> elected = machine.words(3, 2);
  const int32_t leader = elected[0] % 10;
  for (int32_t lane = 2; lane < 5; ++lane) EXPECT_EQ(elected[lane - 2], leader + (lane == leader ? 10 : 0));
  EXPECT_THAT(leader, testing::AnyOf(2, 3, 4));

  machine.run_ptx(
      "mov.u32 %r1, 0; setp.gt.u32 %p1, %r0, 1; @%p1 vote.ballot.b32 %r1, %p1;"
      "shfl.bfly.b32 %r1, %r1, 2, 31; st.global.u32 [%own], %r1;",
      {}, {4});
  EXPECT_THAT(machine.words(4), testing::ElementsAre(12, 12, 0, 0));
}

TEST(Collectives, ThreadsThatAreAbsentOrHaveExitedAreNotWaitedFor) {
  expect_results("vote.sync.ballot.b32 %r1, 1, -1;", 37, [](uint32_t t) { return t < 32 ? ~0U : 0x1f; });
  Machine machine;
  machine.run_ptx(
      "setp.ge.u32 %p1, %r0, 3; @%p1 bra out; redux.sync.add.u32 %r1, 1, -1; st.global.u32 [%own], %r1; out: "
      "ret;",
      {1}, {32});
  EXPECT_THAT(machine.words(4), ElementsAre(3, 3, 3, 0));
}

TEST(Divergence, PathsMeetAtThePostDominator) {
  const auto everyone = [](uint32_t) { return ~0U; };
  expect_results(from_two_places("add.u32 %r2, %r2, 1;") + "activemask.b32 %r1;", 32, everyone);
  expect_results("again: add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, %r0; @%p1 bra again; activemask.b32 %r1;",
                 32, everyone);
  // A trap that is never reached, as behind an assert, does not keep them apart.
  expect_results(
      from_two_places("{ setp.lt.u32 %p1, %r0, 99; @%p1 bra fine; trap; fine: }") + "activemask.b32 %r1;", 32,
      everyone);
  // Nor does one lane's long loop.
  expect_results(
      "setp.ne.u32 %p1, %r0, 0; @%p1 bra join; again: add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, 50000; @%p1 "
      "bra again; join: activemask.b32 %r1;",
      32, everyone);
}

TEST(Divergence, SidesKeepTheirValuesWhileRowsAreReused) {
  expect_results(
      "setp.lt.u32 %p1, %r0, 16; mul.lo.u32 %r5, %r0, 3; @%p1 bra low; cvt.u64.u32 %d1, %r0; shl.b64 %d2, "
      "%d1, 33; mov.b64 {_, %r1}, %d2; bra join;"
      "low: add.u32 %r1, %r5, 1; join:",
      32, [](uint32_t t) { return t < 16 ? (3 * t) + 1 : 2 * t; });
}

TEST(Divergence, LanesMergeAgainAfterTakingALockInTurn) {
  expect_results(
      ".shared .u32 lock, count; spin: atom.shared.cas.b32 %r2, [lock], 0, 1; setp.ne.u32 %p1, %r2, 0; @%p1 "
      "bra spin;"
      "ld.shared.u32 %r3, [count]; add.u32 %r3, %r3, 1; st.shared.u32 [count], %r3; atom.shared.exch.b32 _, "
      "[lock], 0;"
      "bar.warp.sync -1; activemask.b32 %r1; bar.sync 0; ld.shared.u32 %r3, [count]; add.u32 %r1, %r1, %r3;",
      64, [](uint32_t) { return 63; });
}

TEST(Barriers, ReductionsCountTheWholeBlock) {
  const std::string few = "setp.lt.u32 %p1, %r0, 40;";
  expect_results(few + "bar.red.popc.u32 %r1, 0, !%p1;", 100, [](uint32_t) { return 60; });
  expect_results(few + from_two_places("barrier.red.and.pred %p2, 1, %p1;") + "selp.u32 %r1, 5, 6, %p2;", 100,
                 [](uint32_t) { return 6; });
  expect_results(few + "bar.red.or.pred %p2, 0, %p1; selp.u32 %r1, 5, 6, %p2;", 100,
                 [](uint32_t) { return 5; });
}

TEST(Barriers, AProducerArrivesAndAConsumerWaits) {
  // Warp 0 waits for warp 2; warp 1 has no part in it.
  expect_results(
      ".shared .u32 s; setp.eq.u32 %p1, %warpid, 0; setp.eq.u32 %p2, %warpid, 2; @%p2 st.shared.u32 [s], 7; "
      "@%p2 bar.arrive 3, 64;"
      "@%p1 bar.sync 3, 64; @%p1 ld.shared.u32 %r1, [s]; bar.sync 0;",
      96, [](uint32_t t) { return t < 32 ? 7 : 0; });
}

TEST(Barriers, ADeadlockIsReportedInsteadOfHanging) {
  for (const bool timed : {false, true}) {
    Machine machine;
    machine.timed = timed;
    EXPECT_THAT(machine.run_ptx("bar.sync %warpid;", {1}, {64}).message(), HasSubstr("deadlock"));
    EXPECT_THAT(
        machine.run_ptx("setp.eq.u32 %p1, %r0, 0; @%p1 bar.warp.sync 3; bar.sync 0;", {1}, {2}).message(),
        HasSubstr("deadlock"));
  }
}

TEST(Progress, BlocksCanWaitForLaterBlocks) {
  // Each block waits for the one after it. The second loop counts its tries, so it does not look idle.
  for (const std::string wait :
       {"ld.global.u32 %r1, [%own+4];", "ld.volatile.global.u32 %r1, [%own+4]; add.u32 %r2, %r2, 1;"}) {
    for (const unsigned threads : {1, 2, 8}) {
      Machine machine;
      machine.threads = threads;
      machine.memory()[150] = 1;
      const Outcome outcome = machine.run_ptx(
          "again: " + wait + "setp.eq.u32 %p1, %r1, 0; @%p1 bra again; st.volatile.global.u32 [%own], 1;",
          {150}, {1});
      EXPECT_EQ(outcome.message(), "");
      EXPECT_THAT(machine.words(150), Each(1));
    }
  }
}

TEST(Progress, EveryBlockRunsOnceOnAnyNumberOfThreads) {
  for (const unsigned threads : {1, 3, 8}) {
    Machine machine;
    machine.threads = threads;
    const Outcome outcome =
        machine.run_ptx("red.global.add.u32 [%own+4], 1; red.global.add.f32 [%base], 1.0;", {1001}, {33});
    EXPECT_EQ(machine.memory<float>()[0], 1001 * 33);
    EXPECT_THAT(machine.words(1001 * 33, 1), Each(1));
    if (machine.compiled) continue;  // which counts nothing
    EXPECT_EQ(outcome.profile.metrics["smsp__inst_executed.sum"], 1001 * 2 * 5);
  }
}

TEST(Progress, ATimeoutStopsAnEndlessKernel) {
  for (const bool timed : {false, true}) {
    Machine machine;
    machine.timed = timed;
    machine.threads = 2;
    machine.timeout_seconds = 0.01;
    EXPECT_THAT(machine.run_ptx("\nagain: add.u32 %r1, %r1, 1; bra again;", {9}, {64}).message(),
                HasSubstr("PTX line 2: still running after the timeout"));
  }
}

}  // namespace
}  // namespace softwarp::test
