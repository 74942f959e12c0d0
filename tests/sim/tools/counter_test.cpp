// The counters, on kernels small enough to count by hand.
#include <gmock/gmock.h>

#include <random>
#include <set>

#include "sim/device/access_cost.h"
#include "support/text.h"
#include "tests/common/machine.h"

namespace softwarp::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kLoadRequests = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum";
constexpr const char* kLoadSectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum";
constexpr const char* kLoadWavefronts = "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum";
constexpr const char* kLoadConflicts = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum";

report::LaunchProfile profile_of(const std::string& body, ir::Dim3 grid = {}, ir::Dim3 block = {32},
                                 const std::vector<std::string>& settings = {}) {
  const Outcome outcome = Machine(settings).run_ptx(
      body, grid, block, ".shared .align 16 .b8 tile[16384]; .const .u32 table[32];");
  EXPECT_EQ(outcome.message(), "");
  return outcome.profile;
}

std::vector<std::string> kinds_of(const report::LaunchProfile& profile) {
  std::vector<std::string> kinds;
  for (const report::Finding& finding : profile.findings) {
    if (finding.kind != "small-grid") kinds.push_back(finding.kind);
  }
  return kinds;
}

std::string global_read(int stride, int offset = 0) {
  return text("mad.wide.u32 %d1, %r0, {}, %base; ld.global.f32 %r1, [%d1+{}];", 4 * stride, 4 * offset);
}

// `index` leaves the lane's element in %r1.
report::Metrics shared_access(const std::string& index, int size, const std::string& access) {
  return profile_of(text("{}; mov.u32 %r2, tile; mad.lo.u32 %r2, %r1, {}, %r2; {};", index, size, access))
      .metrics;
}

TEST(Sectors, FollowTheStride) {
  for (const auto& [stride, offset, sectors] : {std::array{1, 0, 4},
                                                {1, 8, 4},
                                                {1, 1, 5},
                                                {2, 0, 8},
                                                {4, 0, 16},
                                                {8, 0, 32},
                                                {100, 0, 32},
                                                {0, 3, 1}}) {
    const report::Metrics metrics = profile_of(global_read(stride, offset)).metrics;
    EXPECT_EQ(metrics[kLoadRequests], 1);
    EXPECT_EQ(metrics[kLoadSectors], sectors) << stride << " " << offset;
    EXPECT_EQ(metrics["l1tex__t_bytes_pipe_lsu_mem_global_op_ld.sum"], 32 * sectors);
  }
}

TEST(Sectors, CountOnlyTheLanesThatTakePart) {
  const report::Metrics metrics = profile_of(
                                      "setp.lt.u32 %p1, %r0, 9; @%p1 st.global.u32 [%own], 1; setp.gt.u32 "
                                      "%p2, %r0, 99; @%p2 st.global.u32 [%own], 1;")
                                      .metrics;
  EXPECT_EQ(metrics["l1tex__t_requests_pipe_lsu_mem_global_op_st.sum"], 1);
  EXPECT_EQ(metrics["l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"], 2);
  EXPECT_EQ(metrics["smsp__thread_inst_executed.sum"] - metrics["smsp__thread_inst_executed_pred_on.sum"],
            23 + 32);
}

// The counter reuses its analysis of a pattern that has only moved, which must not show.
TEST(Sectors, EqualAPlainCountOnRandomPatterns) {
  constexpr int kRounds = 300;
  Machine machine;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable
  double sectors = 0;
  double wavefronts = 0;
  for (int round = 0; round < kRounds; ++round) {
    std::set<int> touched;
    std::array<std::set<int>, 32> banks;
    const auto shift = static_cast<int>(random() % 9);
    for (int lane = 0; lane < 32; ++lane) {
      int32_t& word = machine.memory()[(round * 32) + lane];
      word = round % 3 == 0 ? static_cast<int>(random() % (round + 1))
                            : machine.memory()[((round - 1) * 32) + lane] + shift;
      touched.insert(word / 8);
      banks[word % 32].insert(word);
    }
    sectors += 4 + static_cast<double>(touched.size());
    wavefronts += static_cast<double>(std::ranges::max(banks, {}, &std::set<int>::size).size());
  }
  const Outcome outcome = machine.run_ptx(
      text("again: ld.global.u32 %r1, [%own]; mad.wide.u32 %d1, %r1, 4, %base; ld.global.u32 %r2, [%d1];"
           "mov.u32 %r3, tile; mad.lo.u32 %r3, %r1, 4, %r3; ld.shared.u32 %r2, [%r3];"
           "add.u64 %own, %own, 128; add.u32 %r4, %r4, 1; setp.lt.u32 %p1, %r4, {}; @%p1 bra again;",
           kRounds),
      {}, {32}, ".shared .align 4 .b8 tile[4096];");
  EXPECT_EQ(outcome.profile.metrics[kLoadSectors], sectors);
  EXPECT_EQ(outcome.profile.metrics[kLoadWavefronts], wavefronts);
}

TEST(Banks, WordsConflictByTheirStride) {
  for (const auto& [stride, ways] : {std::pair(1, 1), {2, 2}, {3, 1}, {4, 4}, {32, 32}, {33, 1}, {0, 1}}) {
    const report::Metrics metrics =
        shared_access(text("mul.lo.u32 %r1, %r0, {}", stride), 4, "ld.shared.f32 %r3, [%r2]");
    EXPECT_EQ(metrics[kLoadWavefronts], ways) << stride;
    EXPECT_EQ(metrics[kLoadConflicts], ways - 1) << stride;
  }
  EXPECT_EQ(shared_access("mov.u32 %r1, %r0", 1, "ld.shared.u8 %r3, [%r2]")[kLoadWavefronts], 1);
}

TEST(Banks, WideAccessesAreServedInParts) {
  const std::string pair = "ld.shared.f64 %d3, [%r2]";
  const std::string quad = "ld.shared.v4.u32 {%r3, %r4, %r5, %r6}, [%r2]";
  const auto cost = [](const report::Metrics& metrics) {
    return std::array{metrics[kLoadWavefronts], metrics[kLoadConflicts]};
  };
  EXPECT_THAT(cost(shared_access("mov.u32 %r1, %r0", 8, pair)), ElementsAre(2, 0));
  EXPECT_THAT(cost(shared_access("mov.u32 %r1, 0", 8, pair)), ElementsAre(1, 0));
  EXPECT_THAT(cost(shared_access("mov.u32 %r1, %r0", 16, quad)), ElementsAre(4, 0));
  EXPECT_THAT(cost(shared_access("shl.b32 %r1, %r0, 1", 16, quad)), ElementsAre(8, 4));
  // A column of a 32 x 32 tile of doubles, as Nsight Compute counted it on an RTX 3070 Laptop
  // (eduardo4jesus/cuda-training-series, exercises/hw8/task2).
  EXPECT_THAT(cost(shared_access("shl.b32 %r1, %r0, 5", 8, pair)), ElementsAre(32, 30));
  EXPECT_THAT(cost(shared_access("mul.lo.u32 %r1, %r0, 33", 8, pair)), ElementsAre(2, 0));
}

TEST(Banks, AtomicsOnOneWordTakeTurns) {
  EXPECT_EQ(
      shared_access(
          "and.b32 %r1, %r0, 3", 4,
          "atom.shared.add.u32 %r3, [%r2], 1")["l1tex__data_pipe_lsu_wavefronts_mem_shared_op_atom.sum"],
      8);
}

TEST(Banks, IntelHasSixteenAndWholeLines) {
  const device::Profile gen9 = device::load_profile("gen9");
  device::WarpAccess access{.lanes = 0xffff, .size = 4};
  for (unsigned lane = 0; lane < 16; ++lane) access.addresses[lane] = lane * uint64_t{64};
  EXPECT_EQ(device::bank_steps(gen9, access).taken, 16);
  EXPECT_EQ(device::bank_steps(device::load_profile("a100"), access).taken, 8);
  EXPECT_EQ(profile_of(global_read(1), {}, {32}, {text("sector_bytes={}", gen9.sector_bytes)})
                .metrics[kLoadSectors],
            2);
}

TEST(Counters, AGenericAccessCountsInEachMemoryThatItReaches) {
  const report::Metrics metrics = profile_of(
                                      "cvta.shared.u64 %d1, tile; setp.lt.u32 %p1, %r0, 8; selp.u64 %d2, "
                                      "%own, %d1, %p1; ld.u32 %r1, [%d2];")
                                      .metrics;
  EXPECT_EQ(metrics[kLoadSectors], 1);
  EXPECT_EQ(metrics[kLoadWavefronts], 1);
}

TEST(Counters, ConstantLocalAndAtomicTraffic) {
  const report::LaunchProfile profile = profile_of(
      ".local .u32 own[8]; and.b32 %r1, %r0, 3; mov.u64 %d1, table; mad.wide.u32 %d1, %r1, 4, %d1; "
      "ld.const.u32 %r2, [%d1];"
      "st.local.u32 [own+4], %r2; atom.global.add.u32 %r3, [%own], 1; red.global.add.u32 [%base], %r3;");
  EXPECT_EQ(profile.metrics["softwarp__constant_requests.sum"], 1);
  EXPECT_EQ(profile.metrics["softwarp__constant_addresses.sum"], 4);
  EXPECT_EQ(profile.metrics["l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum"], 4);
  EXPECT_EQ(profile.metrics["l1tex__t_sectors_pipe_lsu_mem_global_op_atom.sum"], 4);
  EXPECT_EQ(profile.metrics["l1tex__t_sectors_pipe_lsu_mem_global_op_red.sum"], 1);
  EXPECT_THAT(kinds_of(profile), ElementsAre("atomic-contention", "constant-divergence", "local-memory"));
}

TEST(Counters, FloatingPointOperations) {
  const report::Metrics metrics = profile_of(
                                      "fma.rn.f32 %r1, %r1, %r1, %r1; sub.f32 %r1, %r1, %r1; mul.f64 %d1, "
                                      "%d1, %d1; fma.rn.f16x2 %r2, %r2, %r2, %r2; sqrt.rn.f32 %r1, %r1;")
                                      .metrics;
  EXPECT_EQ(metrics["softwarp__flop_fp32.sum"], 32 * 3);
  EXPECT_EQ(metrics["softwarp__flop_fp64.sum"], 32);
  EXPECT_EQ(metrics["softwarp__flop_fp16.sum"], 32 * 4);
  EXPECT_EQ(metrics["softwarp__inst_fp32.sum"], 2);
  EXPECT_EQ(metrics["softwarp__inst_special.sum"], 1);
}

TEST(Counters, OnlyTheWarpThatSplitsDiverges) {
  const report::Metrics metrics =
      profile_of("setp.lt.u32 %p1, %r0, 40; @%p1 bra done; add.u32 %r1, %r1, 1; done: ret;", {}, {96})
          .metrics;
  EXPECT_EQ(metrics["smsp__branch_targets_threads_divergent.sum"], 1);
  EXPECT_EQ(metrics["smsp__branch_targets_threads_uniform.sum"], 2);
}

TEST(Counters, AreTheSameOnAnyNumberOfThreads) {
  const auto run = [](unsigned threads) {
    Machine machine;
    machine.threads = threads;
    return machine
        .run_ptx(
            "and.b32 %r1, %r0, 63; again: mul.lo.u32 %r2, %r0, %r1; rem.u32 %r2, %r2, 99991; mad.wide.u32 "
            "%d1, %r2, 4, %base;"
            "ld.global.u32 %r3, [%d1]; sub.s32 %r1, %r1, 1; setp.gt.s32 %p1, %r1, 0; @%p1 bra again;",
            {300}, {96})
        .profile;
  };
  const report::LaunchProfile one = run(1);
  for (const unsigned threads : {2, 8}) {
    const report::LaunchProfile many = run(threads);
    EXPECT_TRUE(many.metrics == one.metrics);
    EXPECT_EQ(many.sectors_by_channel, one.sectors_by_channel);
    EXPECT_EQ(many.patterns.at(0).offsets, one.patterns.at(0).offsets);
  }
}

TEST(Findings, SayWhatIsWastedAndStaySilentOtherwise) {
  const report::LaunchProfile strided = profile_of(global_read(8));
  ASSERT_THAT(kinds_of(strided), ElementsAre("uncoalesced"));
  EXPECT_EQ(strided.findings[0].message, "reads 32 sectors a request where 4 would do");
  EXPECT_THAT(strided.findings[0].remedy, HasSubstr("32 bytes apart"));
  for (const std::string& good : {global_read(1), global_read(1, 1), global_read(0)})
    EXPECT_THAT(kinds_of(profile_of(good)), IsEmpty());
  EXPECT_THAT(kinds_of(profile_of(global_read(1), {}, {20})), ElementsAre("partial-warp"));
  EXPECT_THAT(kinds_of(profile_of("again: add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, %r0; @%p1 bra again;")),
              ElementsAre("divergence"));
  EXPECT_THAT(kinds_of(profile_of("add.f64 %d1, %d1, %d1;", {}, {32}, {"fp64_cores=1"})),
              ElementsAre("slow-fp64"));
}

TEST(Findings, BlocksThatAllStartInOneChannelCamp) {
  const auto with_pitch = [](int bytes) {
    return profile_of(
        text("mad.wide.u32 %d1, %ctaid.x, {}, %base; mad.wide.u32 %d1, %tid.x, 4, %d1; ld.global.u32 %r1, "
             "[%d1];",
             bytes),
        {128}, {64},
        {"memory_channels=8", "channel_bytes=256", "sms=64", "shared_per_sm=1000000", "warps_per_sm=2"});
  };
  EXPECT_EQ(with_pitch(2048).metrics["softwarp__channel_imbalance"], 8);
  EXPECT_THAT(kinds_of(with_pitch(2048)), ElementsAre("partition-camping"));
  EXPECT_EQ(with_pitch(2048 + 256).metrics["softwarp__channel_imbalance"], 1);
  EXPECT_THAT(kinds_of(with_pitch(2048 + 256)), IsEmpty());
}

}  // namespace
}  // namespace softwarp::test
