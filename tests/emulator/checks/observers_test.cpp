#include "emulator/checks/observers.hpp"

#include "tests/emulator/small_kernel.hpp"

namespace warpcheck::emulator {
namespace {

using EventTypes = std::vector<std::type_index>;

EventTypes events_of(const std::vector<std::string>& lines, const SmallLaunch& launch = {}) {
  EventTypes events;
  EventLog::events = &events;
  run_lines(lines, launch);
  EventLog::events = nullptr;
  return events;
}

template <class Event>
int64_t count_of(const EventTypes& events) {
  return std::ranges::count(events, std::type_index(typeid(Event)));
}

TEST(Observers, HearOfALaunchInTheOrderThatItHappens) {
  const EventTypes events =
      events_of({"ld.global.u32 a, [xi];", "bar.sync 0;", "membar.gl;", "bar.warp.sync -1;", "st.global.u32 [yi], a;"});
  const EventTypes expected{typeid(CaseStarted),   typeid(HostCopying),
                            typeid(HostFilled),  // before the launch
                            typeid(LaunchStarted), typeid(BlockStarted),
                            typeid(WarpStarted),   typeid(MeetingOpened),  // its start
                            typeid(Addressing),    typeid(Reading),
                            typeid(Loading),  // ld
                            typeid(Branching),     typeid(ArrivingAtBarrier),
                            typeid(BlockSynced),  // bar.sync
                            typeid(Fenced),       // membar
                            typeid(Branching),     typeid(ArrivingAtCollective),

                            typeid(LanesSynced),  // bar.warp.sync
                            typeid(Addressing),    typeid(Writing),
                            typeid(Stored),                              // st
                            typeid(Branching),     typeid(BlockEnded)};  // the exit
  EXPECT_EQ(events, expected);
}

TEST(Observers, HearOfEveryBlockAndWarp) {
  const EventTypes events = events_of({"bar.sync 0;"}, {.blocks = 3, .threads = 40});
  EXPECT_EQ(count_of<BlockStarted>(events), 3);
  EXPECT_EQ(count_of<WarpStarted>(events), 6);
  EXPECT_EQ(count_of<ArrivingAtBarrier>(events), 6);
  EXPECT_EQ(count_of<BlockSynced>(events), 3);
}

TEST(Observers, HearOfEachInstructionOnlyWhileOneObservesTheWarp) {
  const std::string one = "add.u32 a, tid, 1;";
  const SmallLaunch traced{.settings = {.trace = true}};
  EXPECT_EQ(count_of<Executed>(events_of({one})), 0);
  EXPECT_EQ(count_of<Executed>(events_of({one, one, one}, traced)), count_of<Executed>(events_of({one}, traced)) + 2);
}

TEST(Attachments, KeepOneValueOfEachTypeUntilTheyAreCleared) {
  Attachments attached;
  EXPECT_EQ(attached.find<int>(), nullptr);
  int& number = attached.get<int>();
  attached.get<std::string>() = "kept";
  number = 7;
  EXPECT_EQ(attached.get<int>(), 7);
  EXPECT_EQ(attached.get<std::string>(), "kept");
  attached.clear();
  EXPECT_EQ(attached.get<int>(), 0);
}

TEST(Attachments, CanDropAllButOneType) {
  Attachments attached;
  attached.get<int>() = 7;
  attached.get<std::string>() = "kept";
  attached.get<double>() = 1;
  attached.keep_only<std::string>();
  EXPECT_EQ(attached.find<int>(), nullptr);
  EXPECT_EQ(attached.find<double>(), nullptr);
  EXPECT_EQ(attached.get<std::string>(), "kept");
  attached.keep_only<int>();
  EXPECT_EQ(attached.find<std::string>(), nullptr);
}

}  // namespace
}  // namespace warpcheck::emulator
