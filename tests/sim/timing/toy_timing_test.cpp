// The toy device's cycles, worked out on paper from the rules in docs/reference/isa.md.
//
// vector_add is GETID LOAD ADDI LOAD ADD ADDI STORE RET. A load issued in cycle c makes its warp ready
// again in cycle c + 101.
#include <gmock/gmock.h>

#include "report/text/timeline.h"
#include "tests/common/machine.h"

namespace softwarp::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

Outcome timed(const std::string& source, uint32_t grid, uint32_t block,
              const std::vector<std::string>& settings = {}) {
  Machine machine(settings);
  machine.timed = true;
  Outcome outcome = machine.run_isa(source, {grid}, {block});
  EXPECT_EQ(outcome.message(), "");
  return outcome;
}

uint64_t vector_add(uint32_t grid, uint32_t block, const std::vector<std::string>& settings = {}) {
  return timed(kernel_source("vector_add"), grid, block, settings).cycles();
}

TEST(Toy, OneWarpWaitsOutEachLoad) {
  EXPECT_EQ(vector_add(1, 32), 8 + (2 * 100));
  EXPECT_EQ(vector_add(1, 32, {"latency=7"}), 8 + (2 * 7));
  EXPECT_EQ(vector_add(1, 32, {"latency=0"}), 8);
}

TEST(Toy, SmsWorkSideBySide) {
  const Outcome outcome = timed(kernel_source("vector_add"), 4, 32);
  EXPECT_EQ(outcome.cycles(), 208);
  EXPECT_EQ(outcome.profile.metrics["smsp__inst_executed.sum"], 4 * 8);
  EXPECT_EQ(outcome.profile.metrics["smsp__thread_inst_executed.sum"], 128 * 8);
}

TEST(Toy, BlocksAreDealtRoundRobin) {
  const Outcome outcome = timed(kernel_source("vector_add"), 6, 32);
  EXPECT_THAT(outcome.profile.blocks_per_sm, ElementsAre(2, 2, 1, 1));
  EXPECT_EQ(outcome.cycles(), 214);  // two warps, as below
}

TEST(Toy, FewerCoresThanLanesLengthenEachIssue) {
  EXPECT_EQ(vector_add(1, 32, {"cores=8"}), (8 * 4) + 200);
  EXPECT_EQ(vector_add(1, 32, {"cores=5"}), (8 * 7) + 200);
  EXPECT_EQ(vector_add(1, 32, {"cores=64"}), 208);
}

TEST(Toy, RoundRobinRotates) {
  // Loads in 2 and 3, ADDIs in 103 and 104, loads in 105 and 106, the last 8 instructions from 206.
  EXPECT_EQ(vector_add(1, 64), 214);
  // Loads in 4-7, ADDIs in 105-108, loads in 109-112, the last 16 instructions from 210.
  EXPECT_EQ(vector_add(1, 128), 226);
  EXPECT_EQ(vector_add(4, 32, {"sms=1"}), 226);
}

TEST(Toy, GreedyStaysWithTheFirstReadyWarp) {
  // Loads in 1 and 3, then in 103 and 105; the last 8 instructions from 204.
  EXPECT_EQ(vector_add(1, 64, {"scheduler=greedy"}), 212);
  // Loads in 1, 3, 5, 7, then in 103, 105, 107, 109; the last 16 instructions from 204.
  EXPECT_EQ(vector_add(1, 128, {"scheduler=greedy"}), 220);
}

// Under round-robin, w warps load in cycles w to 2w - 1, and the first is ready again in w + 101. So each of
// the two loads leaves 101 - w idle cycles.
TEST(Toy, EnoughWarpsHideTheLatency) {
  EXPECT_EQ(vector_add(32, 32, {"sms=1"}), (8 * 32) + (2 * 69));
  EXPECT_EQ(vector_add(100, 32, {"sms=1"}), (8 * 100) + 2);
  EXPECT_EQ(vector_add(101, 32, {"sms=1"}), 8 * 101);
}

TEST(Toy, ABlockWaitsForRoomOnItsSm) { EXPECT_EQ(vector_add(3, 32, {"sms=1", "blocks_per_sm=1"}), 3 * 208); }

TEST(Toy, ADivergentBranchRunsBothSidesAndReconverges) {
  const Outcome outcome = timed(kernel_source("divergence"), 1, 32);
  EXPECT_EQ(outcome.cycles(), 3 + 2 + 2 + 2);
  EXPECT_EQ(outcome.profile.metrics["smsp__thread_inst_executed.sum"], (5 * 32) + (4 * 16));
  EXPECT_EQ(timed(kernel_source("divergence"), 1, 1).cycles(), 3 + 2 + 2);
}

TEST(Toy, ALoopLastsAsLongAsItsSlowestThread) {
  const Outcome outcome = timed("GETID R0\nloop: BEQ R0 0 done\nADDI R0 R0 -1\nJMP loop\ndone: RET", 1, 4);
  EXPECT_EQ(outcome.cycles(), 1 + 4 + (3 * 2) + 1);
  EXPECT_EQ(outcome.profile.metrics["smsp__thread_inst_executed.sum"],
            4 + (4 + 3 + 2 + 1) + (2 * (3 + 2 + 1)) + 4);
}

TEST(Toy, ReconvergenceDoesNotDependOnWhereTheCodeStands) {
  // The join comes before both sides: JMP GETID BEQ, NOP JMP twice, NOP RET.
  EXPECT_EQ(
      timed("JMP start\njoin: NOP\nRET\nstart: GETID R0\nBEQ R0 0 other\nNOP\nJMP join\nother: NOP\nJMP join",
            1, 32)
          .cycles(),
      9);
}

TEST(Toy, LoadsOnBothSidesOfABranchWaitInTurn) {
  EXPECT_EQ(timed("BEQ %tid 0 other\nLOAD R1 0\nJMP end\nother: LOAD R1 1\nend: RET", 1, 2).cycles(),
            5 + 200);
}

TEST(Toy, RunningOffTheEndTakesNoCycle) {
  EXPECT_EQ(timed("NOP\nNOP", 1, 32).cycles(), 2);
  EXPECT_EQ(timed("LOAD R0 0", 1, 32).cycles(), 101);
  EXPECT_EQ(timed("BAR", 1, 64).cycles(), 2);
}

TEST(Toy, OnlyReadsOfGlobalMemoryWait) {
  EXPECT_EQ(timed(".shared s 1\nSTORE 0 1\nSSTORE s 1\nSLOAD R0 s\nSATOMADD R0 s 1\nRET", 1, 32).cycles(), 5);
  EXPECT_EQ(timed("ATOMADD R0 0 1\nRET", 1, 32).cycles(), 102);
}

TEST(Toy, ABarrierWaitsForTheSlowestWarp) {
  // Warp 0 loads in 2 and reaches the barrier in 103; two RETs follow.
  EXPECT_EQ(timed("BNE %warp 0 wait\nLOAD R1 0\nwait: BAR\nRET", 1, 64).cycles(), 106);
}

TEST(Toy, NarrowWarpsAreMoreWarps) { EXPECT_EQ(vector_add(1, 32, {"warp_size=8"}), 226); }

TEST(Toy, RunsPtxByTheSameRules) {
  Machine machine;
  machine.timed = true;
  // Three instructions come before the body; the generic load is of shared memory.
  const Outcome outcome = machine.run_ptx(
      ".shared .u32 s; ld.global.u32 %r1, [%own]; cvta.shared.u64 %d1, s; ld.u32 %r2, [%d1]; ret;", {1},
      {32});
  EXPECT_EQ(outcome.cycles(), 3 + 4 + 100);
}

TEST(Toy, TheClockCountsCycles) {
  Machine machine;
  machine.timed = true;
  machine.run_isa("MOV R1 %clock\nLOAD R2 9\nMOV R2 %clock\nSTORE 0 R1\nSTORE 1 R2");
  EXPECT_THAT(machine.words(2), ElementsAre(0, 102));
}

TEST(Toy, GreedyLetsOthersRunWhileAWarpSpins) {
  const std::string source =
      ".shared flag 1\nBNE %warp 0 set\nspin: SLOAD R1 flag\nBEQ R1 0 spin\nRET\nset: SSTORE flag 1";
  EXPECT_LT(timed(source, 1, 64, {"scheduler=greedy"}).cycles(), 100);
}

TEST(Toy, MaxCyclesStopsAnEndlessLoopAndSaysWhere) {
  Machine machine;
  machine.timed = true;
  machine.simulation.max_cycles = 208;
  EXPECT_EQ(machine.run_isa(kernel_source("vector_add"), {1}, {32}).message(), "");
  EXPECT_THAT(machine.run_isa("NOP\nagain: JMP again").message(),
              HasSubstr("test.asm:2: still running after 208 cycles"));
}

TEST(Toy, TheTimelineShowsMasksAndWaits) {
  Machine machine;
  machine.timed = true;
  machine.run_isa("BNE %tid 1 end\nthen: LOAD R1 0  # comment\nend: RET", {1}, {3});
  const std::string table = report::to_text(machine.timeline, machine.program->kernel(), 4);
  EXPECT_THAT(
      table,
      ContainsRegex(
          " 1  b0.w0 +\\.1\\.\\. +2  LOAD R1 0\n +2-101  idle +memory: b0.w0\n +102  b0.w0 +111\\. +3  RET"));
}

}  // namespace
}  // namespace softwarp::test
