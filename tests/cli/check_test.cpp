// softwarp check: each fault is reported at its line, and its mended twin is silent.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/text.h"
#include "tests/cli/shell.h"

namespace softwarp::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

struct Planted {
  std::string program, name, kind, says;
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest's name
void PrintTo(const Planted& planted, std::ostream* out) { *out << planted.name; }

class PlantedFault : public testing::TestWithParam<Planted> {};

TEST_P(PlantedFault, IsReportedAtItsLineAndItsTwinIsSilent) {
  const auto& [program, name, kind, says] = GetParam();
  const std::string command = text("softwarp check {} --json out.json $PROGRAMS/defects_{} {}",
                                   name == "leak" ? "--leaks" : "", program, name);
  const auto summary_on = [&](std::string_view engine) {
    return shell(
               text("SOFTWARP_ENGINE={} {} 2>&1 | sed -n '/^softwarp: [0-9]* finding/,$p'", engine, command))
        .out;
  };
  EXPECT_EQ(summary_on("jit"), summary_on("interpreter"));
  const Finished faulty = shell(command + " >/dev/null; status=$?; cat out.json; exit $status");
  EXPECT_EQ(faulty.status, 1);
  const nlohmann::json findings = nlohmann::json::parse(faulty.out).at("findings");
  ASSERT_FALSE(findings.empty());
  for (const nlohmann::json& finding : findings) EXPECT_EQ(finding.at("kind"), kind);
  EXPECT_THAT(findings[0].at("message").get<std::string>(), HasSubstr(says));

  const std::string source = text("defects/{}.cu", program);
  std::set<int> reported;
  for (const nlohmann::json& event : findings[0].at("events")) reported.insert(event.value("line", 0));
  const int line = marked_line(source, name);
  const int other = marked_line(source, "and " + name);
  EXPECT_THAT(reported, testing::Contains(line));
  EXPECT_THAT(reported, testing::Contains(other == 0 ? line : other));
  const bool either_may_come_first = kind == "race";
  EXPECT_THAT(findings[0].at("line").get<int>(), testing::AnyOf(line, either_may_come_first ? other : line));
  EXPECT_THAT(faulty.err,
              AllOf(HasSubstr(text("softwarp: {}: ", kind)), HasSubstr(text("{}:{}: ", source, line))));

  const Finished mended = shell(command + " mended");
  EXPECT_EQ(mended.err, "");
  EXPECT_EQ(mended.out, "cudaSuccess\n");
  EXPECT_EQ(mended.status, 0);
}

INSTANTIATE_TEST_SUITE_P(Check, PlantedFault,
                         testing::ValuesIn(std::vector<Planted>{
                             {"memory", "past_end", "out-of-bounds", "write of 1 byte"},
                             {"memory", "before_start", "out-of-bounds", "4 bytes before the start"},
                             {"memory", "null_pointer", "out-of-bounds", "null pointer"},
                             {"memory", "shared_neighbour", "out-of-bounds", "past the end of a variable"},
                             {"memory", "dynamic_shared", "out-of-bounds", "offset 124 of shared memory"},
                             {"memory", "local_array", "out-of-bounds", "offset 28 of local memory"},
                             {"memory", "constant_array", "out-of-bounds", "past the end of a variable"},
                             {"memory", "misaligned", "misaligned", "not a multiple of 4"},
                             {"memory", "after_free", "use-after-free", "freed"},
                             {"memory", "after_async_free", "use-after-free", "freed"},
                             {"memory", "heap_after_free", "use-after-free", "freed"},
                             {"memory", "double_free", "bad-free", "freed already"},
                             {"memory", "inner_free", "bad-free", "4 bytes into"},
                             {"memory", "long_copy", "bad-copy", "17 bytes"},
                             {"memory", "symbol_copy", "bad-copy", "variable of only 16"},
                             {"memory", "overlapping_copy", "bad-copy", "overlap"},
                             {"memory", "leak", "leak", "100 bytes"},
                             {"memory", "never_written", "uninitialized", "reaches global memory"},
                             {"memory", "half_copied", "uninitialized", "reaches global memory"},
                             {"memory", "unwritten_shared", "uninitialized", "offset 124 of shared memory"},
                             {"memory", "decides_branch", "uninitialized", "decides a branch"},
                             {"memory", "decides_address", "uninitialized", "decides an address"},
                             {"memory", "unwritten_counter", "uninitialized", "reaches global memory"},
                             {"order", "warp_race", "race", "another warp"},
                             {"order", "lane_race", "race", "another lane"},
                             {"order", "half_warp_race", "race", "another lane"},
                             {"order", "reused_tile", "race", "shared memory"},
                             {"order", "block_race", "race", "another block"},
                             {"order", "byte_race", "race", "another lane"},
                             {"order", "unfenced_flag", "race", "another block"},
                             {"order", "narrow_scope", "race", "scope"},
                             {"order", "early_count", "race", "the atomic"},
                             {"order", "late_arrival", "race", "another warp"},
                             {"order", "cluster_race", "race", "another block"},
                             {"order", "early_stage", "unfinished-copy", "asynchronous write"},
                             {"order", "early_bulk", "unfinished-copy", "asynchronous write"},
                             {"order", "skipped_barrier", "divergent-barrier", "go past"},
                             {"order", "two_barriers", "divergent-barrier", "different barriers"},
                             {"order", "left_out", "sync-mask", "lane 16"},
                             {"order", "absent_member", "sync-mask", "0xffff0000"},
                             {"order", "absent_source", "sync-mask", "reads lane 16"},
                             {"order", "short_count", "deadlock", "at barrier 2 for 64 threads"},
                             {"order", "kept_lock", "deadlock", "a loop that nobody will end"},
                             {"order", "crowded_grid", "deadlock",
                              "36 blocks cannot start"},  // an H100 holds 132 times 2
                         }),
                         [](const auto& each) { return each.param.name; });

TEST(Check, AFindingNamesItsKernelThreadSourceAndAllocation) {
  const Finished finished =
      shell("softwarp check --json out.json $PROGRAMS/defects_memory past_end >&2; cat out.json");
  const nlohmann::json finding = nlohmann::json::parse(finished.out).at("findings").at(0);
  EXPECT_EQ(finding.at("kernel"), "fill_bytes(char*, unsigned int)");
  EXPECT_EQ(finding.at("thread"), nlohmann::json({13, 0, 0}));
  EXPECT_EQ(finding.at("block"), nlohmann::json({0, 0, 0}));
  EXPECT_EQ(finding.at("allocation").at("size"), 13);
  EXPECT_THAT(finished.err, AllOf(HasSubstr("thread (13,0,0)"), HasSubstr("out[threadIdx.x] = 1;"),
                                  HasSubstr("13 bytes of device memory")));
}

TEST(Check, FoldsRepeatsAcrossThreadsAndProcesses) {
  const Finished finished =
      shell("softwarp check sh -c 'for i in 1 2; do $0 lane_race; done' $PROGRAMS/defects_order");
  EXPECT_THAT(finished.err, AllOf(HasSubstr("softwarp: 1 finding\n"), HasSubstr("64 times")));
  EXPECT_EQ(finished.status, 1);
}

TEST(Check, WithoutLineInformationGivesThePtxAndAHint) {
  EXPECT_THAT(shell("softwarp check $PROGRAMS/ptx_textures").err,
              AllOf(HasSubstr("PTX line "), HasSubstr("suld.b"), HasSubstr("-lineinfo")));
}

TEST(Check, WorksWithoutTheTool) {
  const std::string program =
      "SOFTWARP_MODE=check SOFTWARP_JSON=out.json LD_PRELOAD=$LIB/libcudart.so.13 $PROGRAMS/defects_order "
      "warp_race";
  const Finished finished = shell(program + "; echo $?; grep -c '\"kind\": \"race\"' out.json");
  EXPECT_EQ(finished.out, "cudaSuccess\n1\n1\n");
  EXPECT_EQ(shell(program + " mended").status, 0);
}

TEST(Check, KeepsTheProgramsOwnFailureAndRefusesABadPathAtOnce) {
  EXPECT_EQ(shell("softwarp check $PROGRAMS/defects_memory no_such_case").status, 2);
  const Finished finished = shell("softwarp check --json no/out.json $PROGRAMS/defects_memory leak");
  EXPECT_THAT(finished.err, HasSubstr("no/out.json"));
  EXPECT_EQ(finished.out, "");
}

TEST(Check, ASeedShufflesBlocksAndWarpsReproducibly) {
  const auto tickets = [](const std::string& seed) {
    return shell(
               "printf 'GETID R0\\nATOMADD R1 0 1\\nADDI R0 R0 1\\nSTORE R0 R1\\nRET\\n' >k.asm\n"
               "softwarp kernel k.asm --check --grid 4 --block 128 --read 1:512 " +
               seed)
        .out;
  };
  EXPECT_THAT(tickets(""), testing::StartsWith("0 1 2 3 "));
  EXPECT_EQ(tickets("--seed 1"), tickets("--seed 1"));
  EXPECT_NE(tickets("--seed 1"), tickets("--seed 2"));
  EXPECT_NE(tickets("--seed 1"), tickets(""));
}

TEST(Check, TheTeachingIsaHasTheSameChecks) {
  const std::string kernel =
      ".shared tile 64\\nGETID R0\\nSSTORE R0 R0\\n%s\\nSUB R1 63 R0\\nSLOAD R2 R1\\nSTORE R0 R2\\nRET\\n";
  const auto with = [&](std::string_view line) {
    return shell(
        text("printf '{}' '{}' >k.asm; softwarp kernel k.asm --check --block 64 --read 0:2", kernel, line));
  };
  EXPECT_THAT(with("").err, AllOf(HasSubstr("race: "), HasSubstr("k.asm:3: write"),
                                  HasSubstr("k.asm:6: read"), HasSubstr("shared word")));
  EXPECT_EQ(with("").status, 1);
  EXPECT_EQ(with("BAR").err, "");
  EXPECT_EQ(with("BAR").out, "63 62\n");
}

TEST(Run, AProvableDeadlockFailsOnEveryEngine) {
  for (const char* options :
       {"--threads 1", "--threads 2 --engine jit", "--threads 8 --engine interpreter"}) {
    for (const char* name : {"kept_lock", "crowded_grid"}) {
      const Finished finished = shell(text("softwarp run {} $PROGRAMS/defects_order {}", options, name));
      EXPECT_THAT(finished.err, HasSubstr("deadlock: ")) << options << name;
      EXPECT_EQ(finished.out, "cudaErrorLaunchFailure\n");
    }
  }
}

}  // namespace
}  // namespace softwarp::test
