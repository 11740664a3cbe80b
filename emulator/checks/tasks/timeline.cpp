#include "emulator/checks/tasks/timeline.hpp"

#include <algorithm>

namespace warpcheck::emulator::tasks {

void Timeline::enlist(Task& task, const Clock& after) {
  task.chain = 0;
  while (after[task.chain] < chain_ends_[task.chain]) ++task.chain;
  task.first = now_ + 1;
  now_ += task.request.program != nullptr ? task.request.program->code.size() : 1;
  task.last = now_;
  chain_ends_.advance(task.chain, task.last);
}

// A task that runs inside another ends before it.
void Timeline::keep(Task&& task) {
  if (kept_.empty() || kept_.back().last < task.last) return kept_.push_back(std::move(task));
  const auto place = std::ranges::upper_bound(kept_.begin() + awaited_, kept_.end(), task.last, {}, &Task::last);
  kept_.insert(place, std::move(task));
}

const Task* Timeline::find(Tick tick) const {
  const auto found = std::ranges::lower_bound(kept_.begin() + awaited_, kept_.end(), tick, {}, &Task::last);
  return found != kept_.end() && found->first <= tick ? &*found : nullptr;
}

void Timeline::note_host_wait(const Clock& clock) {
  host_.join(clock);
  const auto is_awaited = [&](const Task& task) { return task.last <= host_[task.chain]; };
  while (awaited_ < std::ssize(kept_) && is_awaited(kept_[awaited_])) ++awaited_;
  // Dropping them at every wait would take quadratic time where the host lags far behind.
  if (2 * awaited_ <= std::ssize(kept_)) return;
  kept_.erase(kept_.begin(), kept_.begin() + awaited_);
  awaited_ = 0;
}

}  // namespace warpcheck::emulator::tasks
