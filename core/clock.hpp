// The clock for deadlines and timings.
#pragma once

#include <chrono>
#include <ctime>

namespace warpcheck {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// The same, less up to a few milliseconds. It is cheap enough to ask after every case.
inline double rough_seconds_since(Clock::time_point start) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);  // which has the epoch of Clock
  const auto since_epoch = std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
  return std::chrono::duration<double>(since_epoch - start.time_since_epoch()).count();
}

}  // namespace warpcheck
