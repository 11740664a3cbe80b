// The emulator against results recorded on GPUs by ci/gpu, which go in tests/gpu as NAME.tsv.
#include "tests/cli/command.hpp"

namespace warpcheck {
namespace {

TEST_F(CommandTest, EverySpellingGivesTheSameResultsInBothBuildsAndInEachRecording) {
  const std::string program = "run @/tests/gpu/spellings.cu ";
  const Result recorded = run(program + "record %/baseline.tsv", {"WARPCHECK_EMULATOR_LEVEL=x86-64"});
  ASSERT_EQ(recorded.status, 0) << recorded.output;
  std::vector<Path> recordings{folder / "baseline.tsv"};
  for (const auto& entry : std::filesystem::directory_iterator(WARPCHECK_SOURCE_DIR "/tests/gpu")) {
    if (entry.path().extension() == ".tsv") recordings.push_back(entry.path());
  }
  for (const Path& recording : recordings) {
    write("copy.tsv", read_file(recording));
    const Result result = run(program + "compare %/copy.tsv");
    EXPECT_EQ(result.status, 0) << recording << '\n' << result.output;
  }

  std::string changed = read_file(folder / "baseline.tsv");
  changed[changed.find('\t') + 1] = '7';
  write("changed.tsv", changed);
  EXPECT_THAT(run(program + "compare %/changed.tsv").output, testing::HasSubstr("wrong: add.s16 hy, ha, hb, case 0"));
}

}  // namespace
}  // namespace warpcheck
