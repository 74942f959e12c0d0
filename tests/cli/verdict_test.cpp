// What fails on a card fails here, and a run that did not do its work does not pass.
#include <gmock/gmock.h>

#include "tests/cli/shell.h"

namespace softwarp::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

void expect_failure(const std::string& command, const std::string& cause) {
  const Finished finished = shell("PATH=$PROGRAMS:$PATH; " + command);
  EXPECT_EQ(finished.status, 1) << command;
  EXPECT_THAT(finished.err, HasSubstr(cause)) << command;
}

TEST(Verdicts, CheckFailsWhenALaunchWasRefused) { expect_failure("softwarp check refused_launch", "2048"); }

TEST(Verdicts, CheckFailsWhenThereWasNoPtx) {
  expect_failure("softwarp check sh -c \"$PROGRAMS/faults_no_ptx none; true\"", "PTX");
}

TEST(Verdicts, CheckFailsWhenALibraryLackedSomething) {
  expect_failure("softwarp check omissions poisson", "curandGeneratePoisson is not supported");
}

TEST(Verdicts, CheckFailsWhenTheRuntimeCouldNotBeTakenOver) {
  expect_failure("strip -o bare $PROGRAMS/two_copies; softwarp check sh -c './bare; true'", "-cudart shared");
}

TEST(Verdicts, CheckFailsWhenItsRecordsWereLost) {
  EXPECT_EQ(shell("$PROGRAMS/check_passes_despite_finding").out, "ok\n");
}

TEST(Verdicts, AKernelFilterThatMatchesNothingFails) {
  expect_failure("softwarp profile --kernel demand_odd omissions kernel_of_none", "matches no kernel");
}

TEST(Verdicts, ComparingNeedsAMetricInCommonInAnyLetterCase) {
  const std::string profile = "softwarp profile --json a.json $PROGRAMS/fixed_stack_limit >/dev/null 2>&1; ";
  const std::string compare = " >b.csv; softwarp compare a.json b.csv";
  expect_failure(profile + R"(printf 'Kernel Name,Colour\nstart,3\n')" + compare, "no metric in common");
  const Finished finished = shell(profile + R"(printf 'KERNEL NAME,duration\nstart,30 US\n')" + compare);
  EXPECT_EQ(finished.status, 0) << finished.err;
  EXPECT_THAT(finished.out, HasSubstr("gpu__time_duration.sum"));
}

TEST(Verdicts, WhatFailsOnEveryCardFails) {
  for (const std::string engine : {"interpreter", "jit"}) {
    expect_failure("softwarp run --engine " + engine + " --gpus 2 bug_wrong_device", "no peer access");
    expect_failure("softwarp run --engine " + engine + " bug_stack_limit", "cudaLimitStackSize is 1024");
  }
}

// CUDA C++ Programming Guide, "Assertion".
TEST(Verdicts, EachThreadThatFailsAnAssertionPrintsCudasMessage) {
  const Finished finished = shell("softwarp run $PROGRAMS/omissions assert");
  EXPECT_EQ(finished.out, "cudaErrorAssert\n");
  for (const std::string thread : {"1", "3"}) {
    EXPECT_THAT(
        finished.err,
        testing::ContainsRegex(R"(omissions.cu:[0-9]+: void demand_even\(\): block: \[0,0,0\], thread: \[)" +
                               thread + R"(,0,0\] Assertion `threadIdx.x % 2 == 0` failed.)"));
  }
}

TEST(Verdicts, RunningOutOfHostMemoryIsACudaErrorWithOneMessage) {
  for (const std::string how : {"interpreter $PROGRAMS/omissions kernel", "jit $PROGRAMS/omissions kernel",
                                "auto $PROGRAMS/omissions memset"}) {
    const Finished finished = shell("ulimit -m 400000; softwarp run --engine " + how);
    EXPECT_EQ(finished.out, "cudaErrorLaunchFailure\n") << how;
    EXPECT_THAT(finished.err, testing::MatchesRegex("[^\n]*the host ran out of memory[^\n]*\n")) << how;
  }
}

TEST(Verdicts, GdbBreaksOnACallOfAStaticRuntime) {
  if (shell("command -v gdb").status != 0) GTEST_SKIP() << "gdb is not installed";
  const Finished finished = shell(
      "gdb -nx -q -batch -ex 'set breakpoint pending on' -ex 'break cudaMemcpy' -ex run -ex c -ex c -ex c "
      "-ex c "
      "--args softwarp run $PROGRAMS/two_copies");
  EXPECT_THAT(finished.out,
              AllOf(HasSubstr("Breakpoint 1"), HasSubstr("ok\n"), testing::Not(HasSubstr("SIGSEGV"))));
}

TEST(Verdicts, GccsOpenMpOffloadRuns) {
  if (shell("command -v x86_64-linux-gnu-accel-nvptx-none-gcc-12").status != 0)
    GTEST_SKIP() << "gcc-12-offload-nvptx is not installed";
  const Finished finished = shell(
      "PATH=/usr/bin:/bin gcc-12 -O2 -fopenmp -foffload=nvptx-none -fcf-protection=none -fno-stack-protector "
      "-foffload-options=-misa=sm_80 $SOURCE/tests/frontend/gcc_offload.c && "
      "softwarp run --engine interpreter ./a.out && softwarp run --engine jit ./a.out");
  EXPECT_EQ(finished.out, "ok\nok\n") << finished.err;
}

}  // namespace
}  // namespace softwarp::test
