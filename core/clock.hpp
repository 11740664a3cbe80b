// The clock for deadlines and timings.
#pragma once

#include <chrono>
#include <ctime>

namespace warpcheck {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// Since some fixed time, to within a few milliseconds. It is cheap enough to read after every case.
inline double rough_seconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::duration<double>(std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec))
      .count();
}

}  // namespace warpcheck
