#include "search/generate/values/edge_sizes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "search/generate/values/weighted.hpp"

namespace warpcheck {
namespace {

constexpr int64_t kWarpLength = 32;
// A block's threads, the elements of 8, 4 and 2 bytes that fill 48 KiB of shared memory, and a grid's height.
// They ascend.
constexpr int64_t kHardwareLimits[] = {1024, 6144, 12288, 24576, 65536};

// Sizes start from 1 only under a small limit. Otherwise they start from this fraction of it, since the sizes below
// that are drawn under smaller limits.
constexpr int64_t kSmallLimit = 64;
constexpr int64_t kLimitOverFloor = 32;

enum class LongSize : uint8_t { Any, Prime, WarpMultiple, HardwareLimit, PowerOfTwo };
constexpr Weighted<LongSize> kLongSizes[] = {
    {1, LongSize::Any},           {1, LongSize::Prime},      {1, LongSize::WarpMultiple},
    {3, LongSize::HardwareLimit}, {2, LongSize::PowerOfTwo},
};

struct SizeRange {
  int64_t least, most;
};
constexpr Weighted<SizeRange> kShortSizes[] = {
    {3, {.least = 0, .most = 0}},
    {22, {.least = 1, .most = 1}},
    {55, {.least = 2, .most = 5}},
    {20, {.least = 6, .most = 40}},
};

bool is_prime(int64_t number) {
  for (int64_t divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return false;
  }
  return true;
}

int64_t prime_from(int64_t number) {
  while (!is_prime(number)) ++number;
  return number;
}

int64_t power_of_two_up_to(int64_t number) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(number)));
}

// Each doubling is as likely as any other.
int64_t draw_log_uniform(SizeRange range, Random& random) {
  const auto least = static_cast<double>(range.least);
  const double ratio = static_cast<double>(range.most) / least;
  return static_cast<int64_t>(least * std::pow(ratio, random.unit()));
}

// One that lies strictly inside the range, and most often the largest; `fallback` if there is none.
int64_t draw_hardware_limit(SizeRange range, int64_t fallback, Random& random) {
  const int64_t* const first = std::ranges::upper_bound(kHardwareLimits, range.least);
  const int64_t* const end = std::ranges::lower_bound(kHardwareLimits, range.most);
  const std::span inside = first < end ? std::span(first, end) : std::span<const int64_t>(&fallback, 1);
  return random.one_in(2) ? inside.back() : random.pick(inside);
}

// It may lie a little outside the range.
int64_t draw_edge_size(SizeRange range, Random& random) {
  const int64_t any = draw_log_uniform(range, random);
  const int64_t within_a_warp = random.between(-kWarpLength, kWarpLength);
  const auto aside = random.pick<int64_t>({0, 0, 1, 1, -1, within_a_warp});
  const LongSize kind = pick_weighted<kLongSizes>(random);
  switch (kind) {
    case LongSize::Prime: return prime_from(any);
    case LongSize::WarpMultiple: return std::max<int64_t>(any / kWarpLength, 1) * kWarpLength + aside;
    case LongSize::HardwareLimit: return draw_hardware_limit(range, power_of_two_up_to(any), random) + aside;
    case LongSize::PowerOfTwo: return power_of_two_up_to(any) + aside;
    case LongSize::Any: break;
  }
  return any;
}

}  // namespace

int64_t draw_long_size(int64_t limit, Random& random) {
  const int64_t floor = limit <= kSmallLimit ? 1 : limit / kLimitOverFloor;
  const int64_t size = draw_edge_size({.least = floor, .most = limit}, random);
  return std::clamp<int64_t>(size, 1, limit);
}

uint8_t draw_short_size(Random& random) {
  const SizeRange range = pick_weighted<kShortSizes>(random);
  return static_cast<uint8_t>(range.least == range.most ? range.least : random.between(range.least, range.most));
}

}  // namespace warpcheck
