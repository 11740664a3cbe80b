#include "emulator/execution/schedule.hpp"

#include <bit>
#include <numeric>

namespace warpcheck::emulator {
namespace {

constexpr uint64_t kAscending = 0;
constexpr uint64_t kDescending = 1;

// The constants are SplitMix64's. Fixtures keep their schedule, so nothing here or in draw_order may change.
uint64_t scramble(uint64_t schedule, uint64_t salt) {
  const uint64_t bits = (schedule + salt * 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9;
  return (bits ^ (bits >> 29)) * 0x94d049bb133111eb;
}

}  // namespace

Permutation draw_order(uint64_t count, uint64_t schedule, uint64_t salt) {
  if (schedule == kAscending || count == 1) return {.count = count, .step = 1, .start = 0};
  if (schedule == kDescending) return {.count = count, .step = count - 1, .start = count - 1};
  const uint64_t bits = scramble(schedule, salt);
  // The same with no division, for a warp's lanes and most blocks' warps.
  if (std::has_single_bit(count))
    return {.count = count, .step = (bits >> 40 & (count - 1)) | 1, .start = bits >> 16 & (count - 1)};
  uint64_t step = (bits >> 40) % count;
  while (std::gcd(step, count) != 1) ++step;
  return {.count = count, .step = step, .start = (bits >> 16) % count};
}

}  // namespace warpcheck::emulator
