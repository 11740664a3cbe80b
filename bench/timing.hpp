#pragma once

#include <chrono>
#include <cstdint>

namespace warpcheck {

// Calls each second, over at least that long. The first call, which may compile, is not timed.
template <class Step>
double rate_of(Step step, double seconds) {
  using Clock = std::chrono::steady_clock;
  step();
  const Clock::time_point start = Clock::now();
  int64_t calls = 0;
  double elapsed = 0;
  for (int64_t batch = 1; elapsed < seconds; batch = calls / 8 + 1) {
    for (int64_t i = 0; i < batch; ++i, ++calls) step();
    elapsed = std::chrono::duration<double>(Clock::now() - start).count();
  }
  return static_cast<double>(calls) / elapsed;
}

}  // namespace warpcheck
