// What `test` and `fuzz` find, and how their searches are shared out, stopped and resumed.
#include <gmock/gmock.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "tests/cli/command.hpp"

namespace warpcheck {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string kFile = " @/tests/cli/search.cu ";

TEST_F(CommandTest, EachPropertyAndLayoutFindsItsFaultAndPassesItsTwin) {
  EXPECT_EQ(run("test" + kFile + "--kernel right_*").status, 0);
  const Result result = run("test" + kFile + "--kernel wrong_* --kernel one_batch_only");
  for (const auto& [name, text] : {std::pair{"wrong_strided", "(strides ["},
                                   {"wrong_row_strided", "falls between the elements"},
                                   {"wrong_in_place", "in the buffer of X"},
                                   {"wrong_nan_bits", ".keeps_nan_bits()"},
                                   {"wrong_batch", "depends on its batch"},
                                   {"wrong_at_constant", "1234.567"}}) {
    EXPECT_THAT(result.kernel(name)["findings"].dump(), HasSubstr(text)) << name;
    EXPECT_EQ(run("replay" + kFile + "--kernel " + name).status, 1) << name;
  }
  EXPECT_EQ(result.kernel("one_batch_only")["status"], "unchecked");
}

TEST_F(CommandTest, SixteenBitsAreSweptInEveryRun) {
  for (const std::string command : {"test", "fuzz"}) {
    const nlohmann::json kernel =
        run(command + kFile + "--kernel wrong_in_sweep --cases 1 --seed 1 --corpus %/" + command)
            .kernel("wrong_in_sweep");
    EXPECT_EQ(kernel["patterns_swept"], 65536);
    EXPECT_THAT(kernel["findings"].dump(), HasSubstr("0x1234"));
  }
  EXPECT_THAT(run("test" + kFile + "--kernel chained_sums --cases 1 --exhaustive").output,
              HasSubstr("It was not swept"));
}

TEST_F(CommandTest, OneShardOfAnExhaustiveSweepHasItsShareOfAllThePatterns) {
  const Result result = run("test @/kernels/unary.cu --kernel sigmoid_f32 --exhaustive --shard 1/1024");
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_EQ(result.kernel("sigmoid_f32")["patterns_swept"], (int64_t{1} << 32) / 1024);
}

TEST_F(CommandTest, TheFuzzerSolvesChainedConditionsAndTheLaunchersOwn) {
  const Result result =
      run("fuzz" + kFile + "--kernel chained_* --kernel at_one_length --seed 1 --cases 2000000 --fail-fast");
  for (const char* name : {"chained_products", "chained_sums", "at_one_length"})
    EXPECT_EQ(result.kernel(name)["status"], "fail") << result.output;
}

TEST_F(CommandTest, ABareBindingGetsAShortReportAndAChainThatPasses) {
  const Result result = run("test @/tests/cli/bare.cu");
  const std::string chain = result.kernel("relu")["suggested_clauses"];
  EXPECT_THAT(result.output, AllOf(HasSubstr("moderate values) pass"), HasSubstr(".aligned(16) would rule out"),
                                   HasSubstr("    " + chain + "\n")));
  EXPECT_THAT(chain, AllOf(HasSubstr(".non_empty()"), HasSubstr(".no_nan()"), HasSubstr(R"(.multiple_of("n", 256))"),
                           Not(HasSubstr(".dim"))));
  EXPECT_LT(std::ranges::count(result.output, '\n'), 50);
  write("chained.cu", "#define CHAIN " + chain + "\n#include \"" WARPCHECK_SOURCE_DIR "/tests/cli/bare.cu\"\n");
  EXPECT_EQ(run("test %/chained.cu").status, 0);
}

TEST_F(CommandTest, RcParamsSetTheSeedTheCasesAndTheShrinking) {
  const Result result = run("test" + kFile + "--kernel wrong_in_place", {"RC_PARAMS=seed=7 max_success=40 noshrink=1"});
  EXPECT_EQ(result.report["seed"], 7);
  EXPECT_EQ(result.total("cases"), 40);
  EXPECT_THAT(result.output, AllOf(HasSubstr("FAIL"), Not(HasSubstr("shrunk"))));
  EXPECT_EQ(run("test" + kFile + "--kernel right_apart --cases 5", {"RC_PARAMS=max_success=40"}).total("cases"), 5);
}

TEST_F(CommandTest, ShardsMakeUpTheWholeSearchAndAMissingOneIsNoPass) {
  const std::string search = "test" + kFile + "--kernel right_strided --cases 100";
  const int64_t elements = run(search).total("elements");
  for (const std::string shard : {"1", "2", "3"})
    ASSERT_EQ(run(search + " --shard " + shard + "/3 --json %/" + shard + ".json").status, 0);
  const Result whole = run("report %/1.json %/2.json %/3.json");
  EXPECT_EQ(whole.status, 0) << whole.output;
  EXPECT_EQ(whole.total("cases"), 100);
  EXPECT_EQ(whole.total("elements"), elements);
  EXPECT_EQ(run("report %/1.json %/3.json").status, 3);
}

// One process can call this launcher only 40 times.
TEST_F(CommandTest, ALauncherThatLeaksIsContained) {
  for (const std::string command : {"test", "fuzz"}) {
    const Result result = run(command + kFile + "--kernel leaks --cases 50 --seed 1");
    EXPECT_EQ(result.status, 0) << result.output;
    EXPECT_GT(result.total("cases"), 40) << result.output;
    EXPECT_EQ(result.total("failed"), 0) << result.output;
  }
}

TEST_F(CommandTest, AFuzzerStartsWhileAnotherJobReplacesItsInputs) {
  const std::string fuzz = "fuzz" + kFile + "--kernel right_apart --cases 1";
  ASSERT_EQ(run(fuzz).status, 0);
  const Path input = std::filesystem::directory_iterator(folder / "fuzz")->path() / "input";
  const std::jthread other_job([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::ofstream(input) << "bytes";
      std::error_code ignored;
      std::filesystem::remove(input, ignored);
    }
  });
  for (int start = 0; start < 100; ++start) ASSERT_EQ(run(fuzz).status, 0);
}

TEST_F(CommandTest, AWorkerThatIsKilledCostsNoCaseAndNoFinding) {
  for (const std::string command : {"test", "fuzz"}) {
    const Result result = run(command + " @/tests/cli/troubled.cu --cases 200 --kernel killed_* --corpus %/" + command);
    EXPECT_EQ(result.kernel("killed_right")["status"], "pass") << result.output;
    EXPECT_EQ(result.kernel("killed_right")["cases"], 200);
    ASSERT_EQ(result.kernel("killed_wrong")["findings"].size(), 1) << result.output;
    EXPECT_EQ(result.kernel("killed_wrong")["findings"][0]["largest_input"], 5);
    EXPECT_NE(result.kernel("killed_by_its_case")["status"], "pass");
    EXPECT_THAT(result.output, HasSubstr("The system killed the worker"));
  }
}

TEST_F(CommandTest, ALocalThatALauncherNeverSetsIsWrongEveryTime) {
  const Result result = run("test @/tests/cli/troubled.cu --cases 50 --kernel local_*");
  EXPECT_EQ(result.kernel("local_set")["status"], "pass") << result.output;
  EXPECT_EQ(result.kernel("local_unset")["failed"], 50) << result.output;
  EXPECT_EQ(result.kernel("local_unset")["findings"][0]["kind"], "unwritten-output");
  EXPECT_EQ(run("replay @/tests/cli/troubled.cu --kernel local_unset").status, 1);
}

TEST_F(CommandTest, AFuzzerThatIsStoppedWritesItsReportAndOneThatIsKilledResumes) {
  const std::string fuzz = "fuzz" + kFile + "--kernel right_strided --jobs 2 ";
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    std::filesystem::remove_all(folder / "fuzz");
    std::string workers;
    const auto signal_once_under_way = [&](Process& process) {
      shell("until [[ $(find fuzz -type f 2>/dev/null | wc -l) -gt 5 ]]; do sleep 0.05; done");
      workers = shell("cat /proc/" + std::to_string(process.id()) + "/task/*/children").output;
      // timeout(1) signals twice.
      kill(process.id(), signal);
      kill(process.id(), signal);
    };
    const Result result = finish(command_for(fuzz + "--time 600"), signal_once_under_way);
    ASSERT_NE(workers, "");
    // A zombie has no command line.
    const std::string wait_for_exit =
        R"(timeout 60 bash -c "while grep -qsa . /proc/$id/cmdline; do sleep 0.05; done")";
    EXPECT_EQ(shell("for id in " + workers + "; do " + wait_for_exit + "; done").status, 0);
    if (signal == SIGKILL) break;
    EXPECT_EQ(result.status, 3) << result.output;
    EXPECT_EQ(result.report["interrupted"], true);
    EXPECT_GT(result.total("cases"), 0);
  }
  EXPECT_THAT(run(fuzz + "--cases 10").output, HasSubstr("that earlier runs kept"));
}

}  // namespace
}  // namespace warpcheck
