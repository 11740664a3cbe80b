// Finds races between tasks: launches, copies, fills, and the nodes of graphs.
//
// Each task is an agent, live from when it is submitted until something waits for it. Tasks run at once, in the order
// of submission, so no bad interleaving is needed: each has a clock of those that are ordered before it (clock.hpp),
// and each allocation a trace of what the live ones have done to it (trace.hpp). Within a launch, races.hpp takes over.
//
// A launch that may start early has two clocks. A thread moves from the first to the second at griddepcontrol.wait, or
// when it is ordered after another thread that has.
#pragma once

#include <set>

#include "emulator/checks/events.hpp"
#include "emulator/checks/race_moment.hpp"
#include "emulator/checks/tasks/timeline.hpp"
#include "emulator/checks/tasks/trace.hpp"

namespace warpcheck::emulator {
namespace tasks {

// While it lives, this thread's accesses to global memory are its task's.
class RunningTask {
 public:
  // It comes after `progress`, and moves that on when it ends.
  RunningTask(Device& device, Request&& request, const Placement& placement, Progress& progress, bool may_start_early);
  RunningTask(const RunningTask&) = delete;
  ~RunningTask();

  // Null outside a task.
  static RunningTask* current() { return current_; }

  // For all but a kernel's threads. Throws Stopped.
  void touch(Region& allocation, uint64_t offset, uint64_t bytes, bool writes);
  // The same, with no check.
  void record(Region& allocation, uint64_t offset, uint64_t bytes, bool writes);

  // The threads of a kernel.
  struct Threads {
    Warp& warp;
    const Instruction& instruction;
    AccessKind kind;
  };
  void touch(const Threads& threads, const Access& access, const uint8_t* values);
  void touch(const Threads& threads, int lane, Region& region, uint64_t offset, uint64_t bytes);

  bool may_start_early() const { return early_.has_value(); }
  void restart_launch();
  void note_wait(Warp& warp, Mask lanes);

  // Whether it has released something to the host, which may be polling.
  bool has_signalled_host() const { return has_signalled_host_; }

 private:
  struct EarlyStart {
    Clock once_waited;
    std::vector<races::Moment> waits = {};
    bool waits_before_trigger = false;  // some block does, so its dependents too come after its predecessor
  };

  // One thread's access, or the task's own.
  struct Touch {
    Region& allocation;
    uint64_t offset;
    uint64_t bytes;
    AccessKind kind;
    const Threads* threads = nullptr;
    int lane = 0;
    const uint8_t* stored = nullptr;    // if known, the bytes that it writes
    const uint8_t* replaced = nullptr;  // and those that are there
  };

  Trace* visit(Region& allocation);
  void start_visit(Trace& trace) const;
  Trace::Track& own_track(Trace& trace, AccessKind kind) const;
  Tick tick_of(const Threads& threads, int lane) const;
  void note_signal(const Threads& threads, const Region& allocation);

  const Clock& clock_of(const Touch& touch) const;
  bool follows_a_wait(Warp& warp, int lane) const;
  void check(const Trace& trace, const Touch& touch);
  // Returns whether the later bytes of the access are still worth a look.
  bool meet(const Touch& touch, const EarlierAccess& earlier);

  static inline thread_local RunningTask* current_ = nullptr;

  Device& device_;
  Timeline& timeline_;
  Progress& progress_;
  Task task_;
  std::optional<EarlyStart> early_;
  std::set<std::pair<Tick, Tick>> raised_;  // the earlier and the later access of races that work goes on from
  bool has_signalled_host_ = false;
};

}  // namespace tasks

class TaskCheck {
 public:
  static void on(const Reading& event) {
    if (is_traced(*event.access.region)) touch(event.warp, event.instruction, event.access, /*writes=*/false, nullptr);
  }
  static void on(const Writing& event) {
    if (is_traced(*event.access.region))
      touch(event.warp, event.instruction, event.access, /*writes=*/true, event.values);
  }
  static void on(const AsyncAccessing& event);
  static void on(const LaunchStarted& event);
  static void on(const WarpStarted& event);
  static void on(const PredecessorAwaited& event);
  static void on(const DependentsTriggered& event);

 private:
  static bool is_traced(const Region& region) { return region.space == Space::Global || region.space == Space::Const; }
  static void touch(Warp& warp, const Instruction& instruction, const Access& access, bool writes,
                    const uint8_t* values);
};

}  // namespace warpcheck::emulator
