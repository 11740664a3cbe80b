#include <gmock/gmock.h>

#include "tests/cli/command.hpp"

namespace warpcheck {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string kOddKernel = "test @/tests/cli/search.cu --kernel odd* --cases 20 ";

TEST_F(CommandTest, AnOddNameStaysTextInEveryReport) {
  const Result result = run(kOddKernel + "--junit %/j.xml --sarif %/s.json --html %/h.html",
                            {"GITHUB_ACTIONS=true", expand("GITHUB_STEP_SUMMARY=%/summary.md")});
  ASSERT_EQ(result.status, 1) << result.output;
  EXPECT_THAT(shell("xmllint --xpath 'string(//testcase[failure]/@name)' j.xml").output, HasSubstr("odd \"<b>&ü"));
  const nlohmann::json sarif = nlohmann::json::parse(read_file(folder / "s.json"));
  EXPECT_THAT(sarif["runs"][0]["results"][0]["message"]["text"].get<std::string>(),
              AllOf(HasSubstr("odd \"<b>&ü"), Not(HasSubstr("]("))));
  EXPECT_THAT(read_file(folder / "h.html"),
              AllOf(HasSubstr("&#60;b&#62;"), Not(HasSubstr("<b>")), HasSubstr("<svg"), HasSubstr("class=\"missed\"")));
  EXPECT_THAT(read_file(folder / "summary.md"), HasSubstr(R"(| odd "\<b\>\&ü)"));
  EXPECT_THAT(result.output,
              AllOf(HasSubstr("\n::error file="), Not(HasSubstr("\n::error::")), Not(HasSubstr("\x1b"))));
}

TEST_F(CommandTest, CoverageNamesTheLinesThatNoThreadReached) {
  const Result result = run(kOddKernel + "--coverage %/lcov.info");
  const auto line = [](const char* marker) {
    return marked_line("tests/cli/search.cu", marker).substr(std::strlen("search.cu:"));
  };
  EXPECT_THAT(result.output, HasSubstr("Never reached: search.cu:" + line("unreached")));
  EXPECT_THAT(read_file(folder / "lcov.info"),
              AllOf(HasSubstr("\nDA:" + line("unreached") + ",0\n"), HasSubstr("\nBRDA:"),
                    testing::ContainsRegex("\nDA:" + line("reached") + ",[1-9]")));
}

TEST_F(CommandTest, AQuietPassPrintsNothing) {
  const Result result = run("test @/tests/cli/search.cu --kernel right_apart --quiet");
  EXPECT_TRUE(result.status == 0 && result.output.empty()) << result.output;
}

TEST_F(CommandTest, TheSchemaTakesEveryFixtureThatWeShipAndNoBrokenOne) {
  write("validate.py", R"(import glob, json, sys, jsonschema
root = sys.argv[1]
validator = jsonschema.Draft202012Validator(json.load(open(root + "/docs/fixture.schema.json")))
for name in glob.glob(root + "/corpus/*/*.json") + glob.glob(root + "/tests/formats/*.json"):
    validator.validate(json.load(open(name)))
assert not validator.is_valid({"cases": [{"inputs": {"x": {"dtype": "float32", "shape": [1]}}}]})
)");
  const Result result = shell("/usr/bin/python3 validate.py \"$SOURCE\"");
  EXPECT_EQ(result.status, 0) << result.output;
}

TEST_F(CommandTest, TheBuiltInCorpusIsValidAndItsEdgesAreCurrent) {
  EXPECT_EQ(run("corpus validate @/corpus").status, 0);
  const Result result = shell(
      R"("$BUILD/bin/warpcheck-write-edges" edges; cd edges; for file in */edges.json; do cmp "$file" "$SOURCE/corpus/$file"; done)");
  EXPECT_EQ(result.status, 0) << result.output;
}

}  // namespace
}  // namespace warpcheck
