#include <set>

#include "emulator/execution/schedule.hpp"
#include "tests/emulator/small_kernel.hpp"

namespace warpcheck::emulator {
namespace {

constexpr const char* kCountToAThousand = "mov.u32 a, 0; LOOP: add.u32 a, a, 1; setp.lt.u32 p, a, 1000; @p bra LOOP;";

// Each thread writes how many came before it to y[1 + index].
std::vector<uint32_t> turns(const std::string& index, SmallLaunch launch, uint64_t schedule) {
  launch.settings.schedule = schedule;
  const SmallRun run = run_lines(
      {"atom.global.add.u32 a, [y], 1;", "mad.wide.u32 d, " + index + ", 4, y; st.global.u32 [d+4], a;"}, launch);
  const auto first = run.y.begin() + 1;
  return {first, first + launch.blocks * launch.threads};
}

std::vector<uint32_t> turns_of_blocks(uint64_t schedule) { return turns("bid", {.blocks = 6, .threads = 1}, schedule); }

TEST(Scheduler, ScheduleZeroAscendsAndScheduleOneDescends) {
  EXPECT_THAT(turns_of_blocks(0), testing::ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(turns_of_blocks(1), testing::ElementsAre(5, 4, 3, 2, 1, 0));
  EXPECT_EQ(turns("tid", {.threads = 40}, 0)[39], 39U);
  EXPECT_EQ(turns("tid", {.threads = 40}, 1)[39], 0U);
}

TEST(Scheduler, EachScheduleRunsEveryBlockOnceInAnOrderOfItsOwn) {
  std::set<std::vector<uint32_t>> orders;
  for (uint64_t schedule = 2; schedule < 12; ++schedule) {
    const std::vector<uint32_t> order = turns_of_blocks(schedule);
    EXPECT_THAT(order, testing::UnorderedElementsAre(0, 1, 2, 3, 4, 5));
    EXPECT_EQ(turns_of_blocks(schedule), order);
    orders.insert(order);
  }
  EXPECT_GT(orders.size(), 2U);
}

TEST(Scheduler, LanesComeBackTogetherAfterABranch) {
  const SmallRun run = run_lines({"setp.lt.u32 p, tid, 8; @p bra JOIN;", "activemask.b32 a; st.global.u32 [y], a;",
                                  "JOIN: activemask.b32 a; st.global.u32 [y+4], a;"});
  EXPECT_EQ(run.y[0], 0xffffff00);
  EXPECT_EQ(run.y[1], 0xffffffff);
}

TEST(Scheduler, AThreadThatPollsLetsTheOneThatItWaitsForRun) {
  const auto wait_for_second = [](const std::string& index, const SmallLaunch& launch) {
    return run_lines({"setp.eq.u32 p, " + index + ", 1; @p bra SET;",
                      "WAIT: ld.volatile.global.u32 a, [y]; setp.eq.u32 q, a, 0; @q bra WAIT; ret;",
                      "SET: st.volatile.global.u32 [y], 1;"},
                     launch);
  };
  const Settings settings{.checks = true, .hang_budget = 100'000};
  EXPECT_THAT(wait_for_second("tid", {.threads = 2, .settings = settings}), has_no_fault());
  EXPECT_THAT(wait_for_second("bid", {.blocks = 2, .threads = 1, .settings = settings}), has_no_fault());
  EXPECT_THAT(wait_for_second("bid", {.blocks = 1, .threads = 1, .settings = settings}),
              has_fault(FaultKind::Hang, 2, "waits for a value that no thread writes"));
}

TEST(Scheduler, TheHangBudgetIsForEachBlockAndNotForTheLaunch) {
  EXPECT_THAT(run_lines({kCountToAThousand}, {.blocks = 10, .settings = {.hang_budget = 4000}}), has_no_fault());
  EXPECT_THAT(run_lines({kCountToAThousand}, {.settings = {.hang_budget = 2000}}),
              has_fault(FaultKind::Unsupported, 1, "No block finished within 2000 warp instructions"));
}

TEST(Scheduler, ALaunchPastItsRationIsAbandonedAndNotCalledAHang) {
  EXPECT_THAT(run_lines({kCountToAThousand}, {.blocks = 10, .settings = {.ration = 40'000}}), has_no_fault());
  EXPECT_THAT(run_lines({kCountToAThousand}, {.blocks = 10, .settings = {.ration = 20'000}}),
              has_fault(FaultKind::OverRation, 0, "ration"));
}

TEST(Schedule, WalksAPowerOfTwoAsFixturesHaveAlwaysHadIt) {
  const auto step_and_start = [](uint64_t count, uint64_t schedule) {
    const Permutation order = draw_order(count, schedule, 1);
    return std::pair(order.step, order.start);
  };
  EXPECT_EQ(step_and_start(2, 2), std::pair(1UL, 1UL));
  EXPECT_EQ(step_and_start(4, 3), std::pair(3UL, 2UL));
  EXPECT_EQ(step_and_start(32, 2), std::pair(21UL, 25UL));
  EXPECT_EQ(step_and_start(32, 7), std::pair(1UL, 17UL));
  EXPECT_EQ(step_and_start(32, 200), std::pair(13UL, 0UL));
  EXPECT_EQ(step_and_start(1024, 5), std::pair(879UL, 932UL));
  EXPECT_EQ(step_and_start(24, 5), std::pair(23UL, 12UL));
}

TEST(Schedule, TakesEachStepModuloTheCountWhetherOrNotThatIsAPowerOfTwo) {
  for (const uint64_t count : {1UL, 2UL, 24UL, 32UL, 1UL << 40, (1UL << 40) + 1}) {
    for (uint64_t schedule = 0; schedule < 20; ++schedule) {
      const Permutation order = draw_order(count, schedule, 1);
      for (const uint64_t turn : {0UL, count / 2, count - 1})
        EXPECT_EQ(order[turn], static_cast<uint64_t>((__uint128_t{turn} * order.step + order.start) % count));
    }
  }
}

}  // namespace
}  // namespace warpcheck::emulator
