// softwarp check on the programs in programs/bugs, most of them modelled on a public bug report.
//
// Their first lines give the finding's `kind:`, and options for `nvcc:` and `softwarp:`. The comment FAULT
// marks a line that the finding must name, and AND the other side.
#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <regex>

#include "support/text.h"
#include "tests/cli/shell.h"

namespace softwarp::test {
namespace {

const std::filesystem::path& bugs_folder() {
  static const std::filesystem::path kFolder = SOURCE_DIR "/tests/cli/programs/bugs";
  return kFolder;
}

std::vector<std::string> bug_names() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(bugs_folder())) {
    if (file.path().extension() == ".cu") names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

class Bug : public testing::TestWithParam<std::string> {
 protected:
  static std::string source() { return bugs_folder() / (GetParam() + ".cu"); }

  static std::string setting(const std::string& key) {
    std::ifstream file(source());
    for (std::string line; std::getline(file, line);) {
      if (line.starts_with("// " + key + ": ")) return line.substr(key.size() + 5);
    }
    return "";
  }

  // Addresses differ from run to run.
  static std::string findings(const std::string& options, int status) {
    const Finished finished =
        shell(text("softwarp check {} {} --json out.json $PROGRAMS/bug_{} >&2; s=$?; cat out.json; exit $s",
                   setting("softwarp"), options, GetParam()));
    EXPECT_EQ(finished.status, status);
    return std::regex_replace(finished.out, std::regex("0x[0-9a-f]{9,}|\\b[0-9]{12,}"), "0");
  }
};

TEST_P(Bug, IsFoundAtItsLinesInTheSameWayOnBothEngines) {
  const bool is_warning = setting("kind") == "weak-order";
  const std::string found = findings("--engine interpreter --threads 1", is_warning ? 0 : 1);
  const nlohmann::json all = nlohmann::json::parse(found);
  std::set<int> lines;
  for (const nlohmann::json& finding : all.at(is_warning ? "warnings" : "findings")) {
    for (const nlohmann::json& event : finding.at("events")) {
      if (finding.at("kind") == setting("kind") && event.value("file", "") == source())
        lines.insert(event.value("line", 0));
    }
  }
  const std::string file = text("bugs/{}.cu", GetParam());
  EXPECT_THAT(lines, testing::Contains(marked_line(file, "FAULT"))) << found;
  if (const int other = marked_line(file, "AND")) {
    EXPECT_THAT(lines, testing::Contains(other)) << found;
  }
  EXPECT_EQ(findings("--engine jit --threads 3", is_warning ? 0 : 1), found);
}

TEST_P(Bug, IsSilentOnceMended) {
  for (const char* engine : {"interpreter", "jit"}) {
    const Finished finished = shell(
        text("softwarp check {} --engine {} $PROGRAMS/fixed_{}", setting("softwarp"), engine, GetParam()));
    EXPECT_EQ(finished.err, "");
    EXPECT_EQ(finished.out, "ok\n");
    EXPECT_EQ(finished.status, 0);
  }
}

INSTANTIATE_TEST_SUITE_P(Check, Bug, testing::ValuesIn(bug_names()),
                         [](const auto& each) { return each.param; });

TEST(StreamRace, NamesBothStreamsAndTheCallsThatWouldOrderThem) {
  const nlohmann::json finding =
      nlohmann::json::parse(
          shell("softwarp check --json out.json $PROGRAMS/bug_wrong_stream >&2; cat out.json").out)
          .at("findings")
          .at(0);
  std::map<std::string, std::string> streams;
  for (const nlohmann::json& event : finding.at("events")) {
    if (event.contains("stream")) streams[event.at("kernel")] = event.at("stream");
  }
  EXPECT_THAT(finding.at("remedy").get<std::string>(),
              testing::ContainsRegex(text("cudaEventRecord in {} .* cudaStreamWaitEvent in {} ",
                                          streams.at("quantise(int const*, int*)"),
                                          streams.at("expand(int const*, int*)"))));
}

}  // namespace
}  // namespace softwarp::test
