// A case in a few bytes. RapidCheck draws recipes and libFuzzer mutates them; a fast loop then makes the tensors.
#pragma once

#include <array>
#include <cstdint>

#include "core/random.hpp"
#include "search/patterns.hpp"

namespace warpcheck {

// How much work a case may be, in element operations.
inline constexpr std::array<int64_t, 4> kWorkOfTier{64, 1024, 16 << 10, 160 << 10};

// Any bytes are a valid recipe: each field is reduced to its range when it is used.
struct Recipe {
  enum Flags : uint8_t {
    kOrdinary = 1,      // aligned, round sizes, moderate values
    kUnfavoured = 2,    // leaves values where the operator may be undefined
    kEveryPattern = 4,  // sweeps all bit patterns of an elementwise operator's inputs
  };
  static constexpr size_t kSlots = 8;

  uint32_t long_size = 0;  // the one size that may be large
  uint32_t layout_seed = 0;
  uint32_t value_seed = 0;
  uint16_t second_size = 0;  // if not 0, the size after the long one
  uint8_t long_slot = 0;     // which size that is
  uint8_t tier = 0;
  uint8_t rank = 0;
  uint8_t flags = 0;
  uint8_t schedule = 0;
  std::array<uint8_t, 5> unused{};  // so that there is no padding
  std::array<uint8_t, kSlots> sizes{};
  std::array<uint8_t, kSlots> patterns{};  // for each input
  std::array<uint8_t, kSlots> offsets{};   // for each parameter, in units of its alignment

  int64_t work() const { return kWorkOfTier[tier % kWorkOfTier.size()]; }
  bool has(Flags flag) const { return (flags & flag) != 0; }
};

// The few choices that matter most. The rest of a recipe follows from the seed.
struct Outline {
  bool is_ordinary;
  uint8_t tier;
  uint8_t rank;
  Pattern pattern;
  uint64_t seed;
};

Recipe recipe_from(const Outline& outline);

// A size up to `limit`: beside a power of two, a tile multiple or a limit of the hardware; a prime; or any.
int64_t draw_long_size(int64_t limit, Random& random);
uint8_t draw_short_size(Random& random);

}  // namespace warpcheck
