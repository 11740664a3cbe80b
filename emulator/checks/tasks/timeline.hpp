// The tasks that the host has not yet waited for.
#pragma once

#include <vector>

#include "emulator/checks/tasks/task.hpp"

namespace warpcheck::emulator::tasks {

// Attached to the device.
class Timeline {
 public:
  // Gives a task its ticks, and a chain whose end is in `after`.
  void enlist(Task& task, const Clock& after);
  // Keeps a task that has run, for the messages of those that race with it.
  void keep(Task&& task);
  // Null if the host has waited for it. It stays valid until the timeline changes.
  const Task* find(Tick tick) const;

  // What the host has waited for. Nothing tells when one of its threads waits for another, so they share this.
  const Clock& host() const { return host_; }
  const Clock& everything() const { return chain_ends_; }
  bool is_idle() const { return host_.includes(chain_ends_); }
  void note_host_wait(const Clock& clock);

 private:
  Tick now_ = 0;
  Clock chain_ends_;
  Clock host_;
  std::vector<Task> kept_;      // in the order of their ticks
  std::ptrdiff_t awaited_ = 0;  // how many at its start the host has waited for
};

}  // namespace warpcheck::emulator::tasks
