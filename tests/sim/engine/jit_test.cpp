// Compiled code against the interpreter, whose results the other tests hold against the manuals.
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <cstring>
#include <filesystem>
#include <numeric>
#include <random>
#include <thread>

#include "sim/engine/jit/jit.h"
#include "support/disk_cache.h"
#include "support/io.h"
#include "support/text.h"
#include "tests/common/machine.h"
#include "tests/sim/engine/random_kernel.h"

namespace softwarp::test {
namespace {

using testing::HasSubstr;
using Kind = engine::Fault::Kind;
namespace fs = std::filesystem;

int64_t setting(const char* name, int64_t otherwise) {
  const char* value = std::getenv(name);
  return parse_integer(value ? value : "").value_or(otherwise);
}

// Small numbers, floats of every kind and random bits.
void fill_inputs(const Machine& machine, uint64_t seed) {
  std::mt19937 random(seed);
  for (uint32_t& word : machine.memory<uint32_t>().first(RandomKernel::kInputBytes / 4)) {
    const uint32_t bits = random();
    const std::array<uint32_t, 4> forms = {bits >> 27, bits | 0x7f800000, (bits & 0x83ffffff) | 0x3c000000,
                                           bits};
    word = forms[random() % forms.size()];
  }
}

class Compiled : public testing::Test {
 protected:
  void SetUp() override {
    if (host_simd_level() == SimdLevel::Portable) GTEST_SKIP() << "this host has no AVX2";
    machine.compiled = true;
  }

  void expect_the_interpreters_fault(const std::string& body, Kind kind, const std::string& functions = "") {
    const std::string declarations = ".shared .align 4 .b32 tile[64];" + functions;
    const Outcome own = machine.run_ptx(body, {1}, {64}, declarations);
    const std::vector<int32_t> stored = machine.words(64);
    std::ranges::fill(machine.memory(), 0);
    machine.compiled = false;
    EXPECT_EQ(own.message(), machine.run_ptx(body, {1}, {64}, declarations).message()) << body;
    EXPECT_EQ(stored, machine.words(64)) << body;
    EXPECT_TRUE(own.failed_with(kind)) << body;
    std::ranges::fill(machine.memory(), 0);
    machine.compiled = true;
  }

  Machine machine;
};

// RANDOM_KERNELS, FIRST_SEED and OPTIMIZE_ONE_IN choose a longer run.
TEST_F(Compiled, RandomKernelsGiveTheInterpretersBits) {
  const int64_t first = setting("FIRST_SEED", 0);
  for (int64_t seed = first; seed < first + setting("RANDOM_KERNELS", 100); ++seed) {
    const RandomKernel kernel = random_kernel(seed);
    machine.simd = seed % 2 == 0 ? host_simd_level() : SimdLevel::Avx2;
    machine.optimizes = seed / 2 % setting("OPTIMIZE_ONE_IN", 2) == 0;
    std::array<std::string, 2> memories;
    for (const bool compiled : {false, true}) {
      std::memset(machine.memory().data(), 0, Machine::kBytes);
      fill_inputs(machine, seed);
      machine.compiled = compiled;
      ASSERT_EQ(machine.run_module(kernel.module, kernel.grid, kernel.block).message(), "")
          << "seed " << seed << ":\n"
          << kernel.module;
      memories[compiled].assign(machine.memory<char>().data(), Machine::kBytes);
    }
    ASSERT_TRUE(memories[0] == memories[1])
        << "seed " << seed << ", byte "
        << std::ranges::mismatch(memories[0], memories[1]).in1 - memories[0].begin() << ", block "
        << describe(kernel.block) << ":\n"
        << kernel.module;
  }
}

TEST_F(Compiled, FaultsAreTheInterpreters) {
  const std::string first = "st.global.u32 [%own], 7;";
  expect_the_interpreters_fault(first + "ld.global.u32 %r1, [%own+2097100];", Kind::IllegalAddress);
  expect_the_interpreters_fault(first + "st.global.u32 [%own+-4], 1;", Kind::IllegalAddress);
  expect_the_interpreters_fault(first + "ld.global.u32 %r1, [%own+2];", Kind::MisalignedAddress);
  expect_the_interpreters_fault(first + "mad.lo.u32 %r1, %r0, 8, tile; st.shared.u32 [%r1], 1;",
                                Kind::IllegalAddress);
  // Scattered addresses, of which those of the first warp are valid.
  const std::string squares = "mul.lo.u32 %r1, %r0, %r0; mad.wide.u32 %d1, %r1, 1024, %base;";
  expect_the_interpreters_fault(squares + "ld.global.u8 %r2, [%d1];", Kind::IllegalAddress);
  expect_the_interpreters_fault(squares +
                                    "shr.u32 %r2, %r1, 11; cvt.u64.u32 %d2, %r2; add.u64 %d2, %d2, %base;"
                                    "ld.global.u16 %r3, [%d2];",
                                Kind::MisalignedAddress);
  expect_the_interpreters_fault(
      squares + "shr.u32 %r1, %r1, 5; mad.lo.u32 %r2, %r1, 4, tile; red.shared.add.u32 [%r2], 1;",
      Kind::IllegalAddress);
  expect_the_interpreters_fault(first + "setp.eq.u32 %p1, %r0, 40; @%p1 trap;", Kind::Trap);
}

TEST_F(Compiled, FaultsInLocalMemoryAndInCalleesAreTheInterpreters) {
  const std::string first = ".local .align 4 .b32 stack[4]; st.global.u32 [%own], 7; mov.u64 %d1, stack;";
  expect_the_interpreters_fault(first + "mad.wide.u32 %d1, %r0, 4096, %d1; st.local.u32 [%d1], 1;",
                                Kind::IllegalAddress);
  expect_the_interpreters_fault(first + "mad.wide.u32 %d1, %r0, 1, %d1; ld.local.u32 %r1, [%d1];",
                                Kind::MisalignedAddress);
  expect_the_interpreters_fault(
      first + "call outer, (%own);", Kind::IllegalAddress,
      ".func inner(.reg .b64 at) { st.global.u32 [at], 8; st.global.u32 [at+2097100], 9; ret; }"
      ".func outer(.reg .b64 at) { call inner, (at); ret; }");
  expect_the_interpreters_fault(
      "call endless;", Kind::IllegalAddress,
      ".func endless { .local .b32 kept[8]; st.local.u32 [kept], 1; call endless; ret; }");
}

// Lane 3 sums 1 to 100,000 alone, and the shuffle needs the others again.
TEST_F(Compiled, ALaneThatRanAloneMeetsTheOthersAgain) {
  machine.run_ptx(
      "mov.u32 %r1, 0; mov.u32 %r2, 0; setp.ne.u32 %p1, %r0, 3; @%p1 bra meet;"
      "again: add.u32 %r2, %r2, 1; add.u32 %r1, %r1, %r2; setp.lt.u32 %p2, %r2, 100000; @%p2 bra again;"
      "meet: shfl.sync.idx.b32 %r3, %r1, 3, 31, -1; st.global.u32 [%own], %r3;",
      {1}, {32});
  EXPECT_THAT(machine.words(32), testing::Each(static_cast<int32_t>(5'000'050'000)));
}

// Each block adds what it finds in shared memory to its number, and leaves something there.
TEST_F(Compiled, BlocksThatFollowEachOtherStartAfresh) {
  machine.run_ptx(
      "mad.lo.u32 %r1, %ctaid.z, %nctaid.y, %ctaid.y; mad.lo.u32 %r1, %r1, %nctaid.x, %ctaid.x;"
      "ld.shared.u32 %r2, [cell]; st.shared.u32 [cell], 9; add.u32 %r2, %r2, %r1;"
      "mad.wide.u32 %d1, %r1, 4, %base; red.global.add.u32 [%d1], %r2;",
      {5, 7, 9}, {1}, ".shared .b32 cell;");
  std::vector<int32_t> numbers(5 * 7 * 9);
  std::iota(numbers.begin(), numbers.end(), 0);
  numbers.push_back(0);
  EXPECT_EQ(machine.words(numbers.size()), numbers);
}

// The first warp goes round the loop most often, so the others come to the barrier ahead of it. In the second
// kernel, the third warp also leaves compiled code in its loop.
TEST_F(Compiled, WarpsThatTakeTurnsInALoopStillWaitAtTheBarrier) {
  for (const std::string detour :
       {"", "setp.eq.u32 %p2, %r0, 70; @%p2 stacksave.u64 %d2; @%p2 stackrestore.u64 %d2;"}) {
    std::ranges::fill(machine.memory(), 1);
    ASSERT_EQ(
        machine
            .run_ptx("shr.u32 %r1, %r0, 5; mad.lo.u32 %r1, %r1, -10, 40; mov.u32 %r2, 0; mov.u64 %d1, %own;"
                     "again: ld.global.u32 %r3, [%d1+512]; add.u32 %r2, %r2, %r3; add.u64 %d1, %d1, 512;" +
                         detour +
                         "sub.u32 %r1, %r1, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra again;"
                         "red.shared.add.u32 [total], %r2; bar.sync 0; ld.shared.u32 %r2, [total]; "
                         "st.global.u32 [%own], %r2;",
                     {1}, {128}, ".shared .b32 total;")
            .message(),
        "");
    EXPECT_THAT(machine.words(128), testing::Each(32 * (40 + 30 + 20 + 10))) << detour;
  }
}

// The lanes that are switched off point past both ends of memory, and of shared memory.
TEST_F(Compiled, InactiveLanesMayHoldAnyAddress) {
  machine.memory()[0] = 5;
  machine.memory().back() = 6;
  ASSERT_EQ(
      machine
          .run_ptx("setp.eq.u32 %p1, %r0, 1; @%p1 ld.global.u32 %r1, [%own+-4];"
                   "setp.eq.u32 %p2, %r0, 2; @%p2 ld.global.u32 %r1, [%own+2097140];"
                   "mad.lo.u32 %r2, %r0, 4, tile; setp.eq.u32 %p3, %r0, 3; @%p3 st.shared.u32 [%r2+-12], 7;"
                   "@%p3 ld.shared.u32 %r1, [%r2+-12]; st.global.u32 [%own], %r1;",
                   {1}, {32}, ".shared .align 4 .b32 tile[64];")
          .message(),
      "");
  EXPECT_THAT(machine.words(5), testing::ElementsAre(0, 5, 6, 7, 0));
}

TEST_F(Compiled, AnAffineValueThatWrapsWithinAWarpIsWidenedRightly) {
  machine.run_ptx(
      "add.u32 %r1, %r0, 0x7ffffffe; cvt.s64.s32 %d1, %r1; shr.u64 %d1, %d1, 32;"
      "st.global.u32 [%own], %d1;",
      {1}, {32});
  EXPECT_THAT(machine.words(4), testing::ElementsAre(0, 0, -1, -1));
}

TEST_F(Compiled, AnEndlessLoopTimesOutAtItsOwnLine) {
  machine.timeout_seconds = 0.05;
  const Outcome outcome =
      machine.run_ptx("\n\nagain: add.u32 %r1, %r1, 1; bar.sync 0; bra again;", {2}, {64});
  EXPECT_TRUE(outcome.failed_with(Kind::Timeout));
  EXPECT_THAT(outcome.message(), HasSubstr("PTX line 3"));
}

class CodeCache : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(root); }

  DiskCache open(uint64_t bytes = 1 << 20, const std::string& build = "one") const {
    return {{folder, bytes}, build};
  }
  std::vector<fs::path> files() const { return {fs::directory_iterator(folder), {}}; }

  const fs::path root = fs::temp_directory_path() / text("softwarp-cache-test-{}", getpid());
  const fs::path folder = root / "not yet made" / "softwarp";
};

// Each run adds 0.4 times the heat at which so short a kernel is compiled, and has no time to spare.
TEST_F(CodeCache, HeatAddsUpOverRunsAndCodeIsThereFromTheNextStart) {
  if (host_simd_level() == SimdLevel::Portable) GTEST_SKIP() << "this host has no AVX2";
  Machine machine;
  machine.run_ptx("st.global.u32 [%own], 7;");
  const auto starts_compiled = [&] {
    jit::Jit jit({.backend_path = BUILD_DIR "/lib/softwarp/libsoftwarp-jit.so", .cache = {folder, 1 << 20}});
    while (jit.spend_spare_time(1e-4)) {
    }
    const auto engine =
        std::make_shared<jit::KernelEngine>(jit, machine.program, jit::Geometry{.block = {32}});
    const bool has_code = engine->code_of(0) != nullptr;
    engine->add_heat(0, 5e-3, 0);
    return has_code;
  };
  EXPECT_FALSE(starts_compiled());
  EXPECT_FALSE(starts_compiled());
  EXPECT_FALSE(starts_compiled());
  EXPECT_TRUE(starts_compiled());
}

TEST_F(CodeCache, IsKeyedByCodeAndBuild) {
  open().keep("module", "object");
  EXPECT_EQ(open().find("module"), "object");
  EXPECT_EQ(open().find("other module"), std::nullopt);
  EXPECT_EQ(open(1 << 20, "two").find("module"), std::nullopt);
  EXPECT_EQ(open(0).find("module"), std::nullopt);
}

TEST_F(CodeCache, IsPrivate) {
  open().keep("module", "object");
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(files()[0]).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  fs::permissions(folder, fs::perms::all);
  EXPECT_EQ(open().find("module"), std::nullopt);
  open().keep("other module", "object");
  EXPECT_EQ(files().size(), 1);
}

TEST_F(CodeCache, AnyDamageIsAMiss) {
  open().keep("module", "object");
  const std::string whole = read_file(files()[0]);
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 1;
    for (const std::string& damaged : {changed, whole.substr(0, at)}) {
      replace_file(files()[0], damaged);
      EXPECT_EQ(open().find("module"), std::nullopt) << at;
    }
  }
  open().keep("module", "object");
  EXPECT_EQ(open().find("module"), "object");
}

TEST_F(CodeCache, DropsWhatWasUnusedForLongestAndNothingOfOthers) {
  const DiskCache cache = open(2500);
  const std::string object(1000, 'x');
  cache.keep("a", object);
  cache.keep("b", object);
  replace_file(folder / "notes.txt", std::string(5000, 'x'));
  for (const fs::path& file : files())
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  ASSERT_EQ(cache.find("a"), object);
  cache.keep("c", object);
  EXPECT_EQ(cache.find("b"), std::nullopt);
  EXPECT_EQ(cache.find("a"), object);
  EXPECT_EQ(cache.find("c"), object);
  EXPECT_TRUE(fs::exists(folder / "notes.txt"));
}

TEST_F(CodeCache, ReadersNeverSeeHalfAFile) {
  const std::string object(100'000, 'x');
  open().keep("module", object);
  std::vector<std::jthread> users;
  users.reserve(4);
  for (int user = 0; user < 4; ++user) {
    users.emplace_back([&] {
      for (int round = 0; round < 50; ++round) {
        open().keep("module", object);
        EXPECT_TRUE(open().find("module") == object);
      }
    });
  }
}

}  // namespace
}  // namespace softwarp::test
