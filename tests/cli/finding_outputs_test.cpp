// softwarp check in CI: SARIF, JUnit's XML and suppressions.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/text.h"
#include "tests/cli/shell.h"

namespace softwarp::test {
namespace {

using testing::HasSubstr;

Finished check_with_suppressions(std::string_view lines, std::string_view program = "bug_wrong_stream") {
  return shell(
      text("printf '{}' >known; softwarp check --suppressions known --json out.json $PROGRAMS/{} >&2; s=$?; "
           "cat out.json; exit $s",
           lines, program));
}

TEST(Sarif, GivesBothSidesRelativeToTheWorkingFolder) {
  const Finished finished = shell(
      "out=$PWD/out.sarif; cd $SOURCE; softwarp check --sarif $out $PROGRAMS/bug_wrong_stream >&2; cat $out");
  const nlohmann::json log = nlohmann::json::parse(finished.out);
  EXPECT_EQ(log.at("version"), "2.1.0");
  const nlohmann::json result = log.at("runs").at(0).at("results").at(0);
  EXPECT_EQ(result.at("ruleId"), "stream-race");
  EXPECT_EQ(result.at("level"), "error");
  const nlohmann::json place = result.at("locations").at(0).at("physicalLocation");
  EXPECT_EQ(place.at("artifactLocation").at("uri"), "tests/cli/programs/bugs/wrong_stream.cu");
  EXPECT_EQ(place.at("region").at("startLine"), marked_line("bugs/wrong_stream.cu", "FAULT"));
  EXPECT_THAT(result.at("relatedLocations").dump(), HasSubstr("write in stream"));
}

TEST(Junit, HasAFailureForEachFindingAndKeepsSourceTextAsText) {
  const std::string xml =
      shell("softwarp check --junit out.xml $PROGRAMS/bug_wrong_stream >&2; cat out.xml").out;
  EXPECT_THAT(
      xml, testing::AllOf(HasSubstr(R"(tests="1" failures="1")"), HasSubstr(R"(<failure type="stream-race")"),
                          HasSubstr("expand&lt;&lt;&lt;")));
  EXPECT_THAT(shell("softwarp check --junit out.xml $PROGRAMS/fixed_wrong_stream >&2; cat out.xml").out,
              HasSubstr(R"(tests="1" failures="0")"));
}

TEST(FindingOutputs, NeedAFileEach) {
  const Finished finished = shell("softwarp check --junit out --sarif ./out $PROGRAMS/fixed_wrong_stream");
  EXPECT_THAT(finished.err, HasSubstr("two reports"));
  EXPECT_EQ(finished.out, "");
}

TEST(Suppressions, MatchByKindKernelAndFile) {
  for (const char* lines :
       {"kind=stream-race", "kernel=quantise", "file=bugs/wrong_*.cu  # why",
        "kernel=\"expand(int const*, int*)\"",
        "\\357\\273\\277# saved on Windows\\r\\n\\r\\nkind=leak\\r\\nkind = *race kernel=exp*\\r\\n"}) {
    const Finished finished = check_with_suppressions(lines);
    EXPECT_EQ(finished.status, 0) << lines;
    EXPECT_EQ(finished.err, "ok\n");
    const nlohmann::json json = nlohmann::json::parse(finished.out);
    EXPECT_TRUE(json.at("findings").empty());
    EXPECT_EQ(json.at("suppressed").size(), 1);
  }
}

TEST(Suppressions, NeedAllOfALineToMatch) {
  for (const char* lines :
       {"kind=race", "kind=stream-race kernel=other", "file=stream.cu", "file=check.h", ""})
    EXPECT_EQ(check_with_suppressions(lines).status, 1) << lines;
}

TEST(Suppressions, OfAllHostRacesLeaveTheHostsPagesAlone) {
  const Finished finished = check_with_suppressions("kind=host-race", "bug_pinned_refill");
  EXPECT_EQ(nlohmann::json::parse(finished.out).dump(), R"({"findings":[],"format":1})");
}

TEST(Suppressions, AMistakeIsNamedBeforeTheProgramRuns) {
  for (const auto& [lines, says] :
       {std::pair("\\nkind=rase", "known:2: no kind of finding is called 'rase'; did you mean 'race'?"),
        {"race", "known:1: expected kind=, kernel= or file=, not 'race'"},
        {"line=3", "not 'line'"},
        {"kernel=", "kernel= needs a pattern"},
        {"file=a file=b", "file stands twice"}}) {
    const Finished finished = check_with_suppressions(lines);
    EXPECT_THAT(finished.err, testing::AllOf(HasSubstr(says), testing::Not(HasSubstr("ok\n"))));
    EXPECT_NE(finished.status, 0);
  }
}

}  // namespace
}  // namespace softwarp::test
