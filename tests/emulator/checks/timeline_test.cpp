#include "emulator/checks/tasks/timeline.hpp"

#include <gtest/gtest.h>

namespace warpcheck::emulator::tasks {
namespace {

TEST(Timeline, FindsEachTaskUntilTheHostHasWaitedForIt) {
  constexpr Tick kTasks = 10;
  Timeline timeline;
  for (Tick tick = 1; tick <= kTasks; ++tick) {
    Task task;
    timeline.enlist(task, timeline.everything());
    timeline.keep(std::move(task));
  }
  for (Tick awaited = 0; awaited <= kTasks; ++awaited) {
    Clock clock;
    clock.advance(0, awaited);
    timeline.note_host_wait(clock);
    for (Tick tick = 1; tick <= kTasks; ++tick) {
      const Task* const task = timeline.find(tick);
      EXPECT_EQ(task != nullptr ? task->first : 0, tick > awaited ? tick : 0);
    }
    EXPECT_EQ(timeline.is_idle(), awaited == kTasks);
  }
}

TEST(Timeline, FindsATaskThatEndsAfterOneThatRanInsideIt) {
  Timeline timeline;
  Task outer{.request = {.name = "outer"}, .placement = {}};
  Task inner{.request = {.name = "inner"}, .placement = {}};
  timeline.enlist(outer, {});
  timeline.enlist(inner, {});
  EXPECT_NE(inner.chain, outer.chain);
  timeline.keep(std::move(inner));
  timeline.keep(std::move(outer));
  EXPECT_EQ(timeline.find(1)->request.name, "outer");
  EXPECT_EQ(timeline.find(2)->request.name, "inner");
}

}  // namespace
}  // namespace warpcheck::emulator::tasks
