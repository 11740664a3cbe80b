// Vector clocks over tasks: the launches, copies and other operations that the host gives to the device.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace warpcheck::emulator::tasks {

// Tasks take ticks in the order in which they run: one each, or for a kernel one for each of its instructions.
using Tick = uint64_t;

// Tasks that each come after the one before. There are only as many chains as there have been tasks that nothing
// orders, however many streams and nodes those went through.
using Chain = uint32_t;

// A set of tasks: on each chain, those up to some tick.
class Clock {
 public:
  Tick operator[](Chain chain) const {
    if (chain == 0) return first_;
    return chain <= others_.size() ? others_[chain - 1] : 0;
  }

  void advance(Chain chain, Tick tick) {
    if (chain > others_.size()) others_.resize(chain);
    Tick& own = chain == 0 ? first_ : others_[chain - 1];
    own = std::max(own, tick);
  }

  void join(const Clock& other) {
    first_ = std::max(first_, other.first_);
    if (!other.others_.empty()) join_others(other);
  }

  bool includes(const Clock& other) const {
    if (first_ < other.first_) return false;
    for (Chain chain = 1; chain <= other.others_.size(); ++chain) {
      if ((*this)[chain] < other[chain]) return false;
    }
    return true;
  }

 private:
  [[gnu::noinline]] void join_others(const Clock& other) {
    for (auto chain = static_cast<Chain>(other.others_.size()); chain > 0; --chain) advance(chain, other[chain]);
  }

  // Work in one stream has one chain, and its clocks allocate nothing.
  Tick first_ = 0;
  std::vector<Tick> others_;
};

// What comes before the next task of a stream, or before a graph's node.
struct Progress {
  Clock done;
  // The part of it that is surely done when a launch starts early, as the kernel before it lets it.
  Clock at_trigger;

  void wait_for(const Clock& clock) {
    done.join(clock);
    at_trigger.join(clock);
  }
};

}  // namespace warpcheck::emulator::tasks
