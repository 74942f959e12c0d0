// cp.async, bulk copies without a tensor map, and mbarriers.
#include <gmock/gmock.h>

#include <numeric>

#include "support/text.h"
#include "tests/common/machine.h"

namespace softwarp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kStorage = ".shared .align 128 .b8 tile[1024]; .shared .align 8 .b64 bar;";

// The first 64 words count from 100. The tile starts as -1, and its first 8 words end up at word 256.
std::vector<int32_t> tile_after(const std::string& code) {
  Machine machine;
  std::iota(machine.memory().begin(), machine.memory().begin() + 64, 100);
  const Outcome outcome =
      machine.run_ptx("st.shared.v2.b64 [tile], {-1, -1}; st.shared.v2.b64 [tile+16], {-1, -1};" + code +
                          "ld.shared.v2.b64 {%d1, %d2}, [tile]; st.v2.b64 [%base+1024], {%d1, %d2};"
                          "ld.shared.v2.b64 {%d1, %d2}, [tile+16]; st.v2.b64 [%base+1040], {%d1, %d2};",
                      {}, {}, kStorage);
  EXPECT_EQ(outcome.message(), "");
  return machine.words(8, 256);
}

std::string complaint_about(const std::string& code, uint32_t threads = 1) {
  return Machine().run_ptx(code, {}, {threads}, kStorage).message();
}

TEST(AsyncCopies, CopyFourEightOrSixteenBytes) {
  EXPECT_THAT(tile_after("cp.async.ca.shared.global [tile], [%base+4], 4; cp.async.ca.shared::cta.global "
                         "[tile+8], [%base+24], 8;"
                         "cp.async.commit_group; cp.async.cg.shared.global.L2::cache_hint.L2::128B "
                         "[tile+16], [%base+32], 16, %d5;"
                         "cp.async.wait_all;"),
              ElementsAre(101, -1, 106, 107, 108, 109, 110, 111));
}

TEST(AsyncCopies, FillWithZerosWhatTheyDoNotRead) {
  EXPECT_THAT(tile_after("mov.u32 %r1, 5; cp.async.ca.shared.global [tile], [%base], 16, %r1;"
                         "cp.async.ca.shared.global [tile+16], [0], 4, 0; setp.eq.u32 %p1, 1, 1;"
                         "cp.async.ca.shared.global [tile+20], [0], 4, %p1; cp.async.ca.shared.global "
                         "[tile+24], [%base], 4, !%p1;"
                         "cp.async.wait_all;"),
              ElementsAre(100, 101, 0, 0, 0, 0, 100, -1));
}

TEST(AsyncCopies, ABulkCopyCompletesItsBytes) {
  EXPECT_THAT(
      tile_after(R"(mbarrier.init.shared.b64 [bar], 1; mbarrier.arrive.expect_tx.shared.b64 %d3, [bar], 16;
    mbarrier.test_wait.shared.b64 %p1, [bar], %d3; selp.u32 %r1, 1, 0, %p1; st.shared.u32 [tile], %r1;
    cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [tile+16], [%base+16], 16, [bar];
    mbarrier.test_wait.shared.b64 %p1, [bar], %d3; selp.u32 %r1, 1, 0, %p1; st.shared.u32 [tile+4], %r1;)"),
      ElementsAre(0, 1, -1, -1, 104, 105, 106, 107));
}

TEST(AsyncCopies, BulkStoresCopyOrReduce) {
  const auto after = [](const std::string& reduction, uint32_t old, uint32_t operand) {
    Machine machine;
    machine.memory<uint32_t>()[3] = machine.memory<uint32_t>()[4] = old;
    machine.run_ptx(text("st.shared.u32 [tile+12], {}; cp{}.async.bulk.global.shared::cta.bulk_group{} "
                         "[%base], [tile], 16;"
                         "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;",
                         operand, reduction.empty() ? "" : ".reduce", reduction),
                    {}, {}, kStorage);
    EXPECT_EQ(machine.memory<uint32_t>()[4], old);
    return machine.memory<uint32_t>()[3];
  };
  EXPECT_EQ(after("", 5, 7), 7);
  EXPECT_EQ(after(".add.u32", 5, 7), 12);
  EXPECT_EQ(after(".min.s32", 5, -7), -7U);
  EXPECT_EQ(after(".inc.u32", 7, 7), 0);
  EXPECT_EQ(after(".xor.b64", 5, 7), 2);
  EXPECT_EQ(after(".add.f32", 0x3f800000, 0x3f800000), 0x40000000);
  EXPECT_EQ(after(".add.noftz.f16", 0x3c000001, 0x3c000001), 0x40000002);
  EXPECT_EQ(after(".max.bf16", 0x3f80c000, 0x4000c040), 0x4000c000);
}

TEST(AsyncCopies, MistakesAreNamed) {
  EXPECT_THAT(complaint_about("cp.async.cg.shared.global [tile], [%base+8], 16;"),
              HasSubstr("misaligned read"));
  EXPECT_THAT(complaint_about("cp.async.ca.shared.global [tile+2048], [%base], 4;"),
              HasSubstr("illegal write of 4 bytes at offset 2048"));
  EXPECT_THAT(complaint_about("cp.async.ca.shared.global [tile], [%base], 4, 8;"),
              HasSubstr("cannot read 8"));
  EXPECT_THAT(complaint_about("cp.async.bulk.global.shared::cta.bulk_group [%base], [tile], 24;"),
              HasSubstr("not a multiple of 16"));
  EXPECT_THAT(complaint_about("cp.async.bulk.global.shared::cta.bulk_group [%base], [tile], 4096;"),
              HasSubstr("illegal read"));
}

// After each step, whether the phase of that parity is complete.
std::string phases_after(const std::vector<std::string>& steps, int arrivals) {
  std::string code = text("mbarrier.init.shared.b64 [bar], {};", arrivals);
  for (size_t i = 0; i < steps.size(); ++i)
    code += text(
        "{}; mbarrier.try_wait.parity.shared.b64 %p1, [bar], 0; selp.u32 %r1, 49, 48, %p1; st.u8 [%base+{}], "
        "%r1;",
        steps[i], i);
  Machine machine;
  EXPECT_EQ(machine.run_ptx(code, {}, {}, kStorage).message(), "");
  return machine.memory<char>().data();
}

TEST(Mbarriers, APhaseEndsWhenArrivalsAndBytesAreAllThere) {
  const std::string arrive = "mbarrier.arrive.shared.b64 _, [bar]";
  EXPECT_EQ(phases_after({arrive, arrive, arrive, arrive}, 2), "0110");
  EXPECT_EQ(phases_after({arrive + ", 2", arrive}, 3), "01");
  EXPECT_EQ(phases_after({"mbarrier.arrive_drop.shared.b64 _, [bar]", arrive, arrive, arrive}, 2), "0101");
  EXPECT_EQ(
      phases_after({"mbarrier.expect_tx.shared.b64 [bar], 48", arrive,
                    "mbarrier.complete_tx.shared.b64 [bar], 32", "mbarrier.complete_tx.shared.b64 [bar], 16"},
                   1),
      "0001");
  EXPECT_EQ(phases_after({"mbarrier.complete_tx.shared.b64 [bar], 32",
                          "mbarrier.arrive.expect_tx.shared.b64 _, [bar], 32"},
                         1),
            "01");
  EXPECT_EQ(phases_after({"cp.async.mbarrier.arrive.shared.b64 [bar]",
                          "cp.async.mbarrier.arrive.noinc.shared.b64 [bar]"},
                         1),
            "01");
}

TEST(Mbarriers, AnArrivalsStateHasThePendingCountBeforeIt) {
  EXPECT_EQ(
      tile_after("mbarrier.init.shared.b64 [bar], 9; mbarrier.arrive.noComplete.shared.b64 %d3, [bar], 2;"
                 "mbarrier.arrive.noComplete.shared.b64 %d3, [bar], 1; mbarrier.pending_count.b64 %r1, %d3;"
                 "st.shared.u32 [tile], %r1;")[0],
      7);
}

// Each round, every thread adds its right neighbour's value to its own.
TEST(Mbarriers, SynchroniseABlockWhetherItSleepsOrPolls) {
  for (const std::string pause : {"", "add.u32 %r9, %r9, 1; st.u32 [%own+1024], %r9;"}) {
    for (const bool timed : {false, true}) {
      const auto sync = [&](const std::string& label) {
        return text(
            "mbarrier.arrive.b64 %d2, [%d1]; {0}: {1} mbarrier.test_wait.b64 %p1, [%d1], %d2; @!%p1 bra {0};",
            label, pause);
      };
      Machine machine({}, "h100");
      machine.timed = timed;
      const Outcome outcome = machine.run_ptx(
          R"(cvta.shared.u64 %d1, bar; setp.eq.u32 %p2, %r0, 0; @%p2 mbarrier.init.b64 [%d1], 70; bar.sync 0;
          mov.u32 %r1, tile; mad.lo.u32 %r1, %r0, 4, %r1; mov.u32 %r2, 1;
          round: st.shared.u32 [%r1], %r2;)" +
              sync("first") + "ld.shared.u32 %r3, [%r1+4]; add.u32 %r2, %r2, %r3;" + sync("second") +
              "add.u32 %r4, %r4, 1; setp.lt.u32 %p3, %r4, 5; @%p3 bra round; st.u32 [%own], %r2;",
          {}, {70}, kStorage);
      EXPECT_EQ(outcome.message(), "");
      EXPECT_THAT(machine.words(65), testing::Each(32));
      EXPECT_THAT(machine.words(5, 65), ElementsAre(31, 26, 16, 6, 1));
    }
  }
}

TEST(Mbarriers, MistakesAreNamed) {
  EXPECT_THAT(complaint_about("mbarrier.arrive.shared.b64 _, [bar];"), HasSubstr("not initialised"));
  EXPECT_THAT(complaint_about("mbarrier.init.shared.b64 [bar], 1; mbarrier.inval.shared.b64 [bar]; "
                              "mbarrier.arrive.shared.b64 _, [bar];"),
              HasSubstr("not initialised"));
  EXPECT_THAT(complaint_about("mbarrier.init.shared.b64 [bar], 0;"), HasSubstr("cannot have 0 arrivals"));
  EXPECT_THAT(complaint_about("mbarrier.init.b64 [%base], 1;"),
              HasSubstr("needs an address in shared memory"));
  EXPECT_THAT(complaint_about("mbarrier.init.shared.b64 [bar], 2; mbarrier.arrive.shared.b64 _, [bar], 3;"),
              HasSubstr("3 arriving at an mbarrier whose phase lacks only 2"));
  EXPECT_THAT(complaint_about(R"(setp.eq.u32 %p2, %r0, 0; @%p2 mbarrier.init.shared.b64 [bar], 1; bar.sync 0;
    @%p2 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 64;
    wait: mbarrier.try_wait.parity.shared.b64 %p1, [bar], 0; @%p1 bra done; bra wait; done: exit;)",
                              64),
              HasSubstr("deadlock: thread (0,0,0) and 63 more wait for an mbarrier that lacks 0 of 1 "
                        "arrivals and 64 bytes"));
}

}  // namespace
}  // namespace softwarp::test
