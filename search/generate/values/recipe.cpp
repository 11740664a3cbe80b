#include "search/generate/values/recipe.hpp"

#include <algorithm>

#include "core/random.hpp"
#include "search/generate/values/edge_sizes.hpp"
#include "search/generate/values/weighted.hpp"

namespace warpcheck {
namespace {

// Multiples of the usual blocks and tiles.
constexpr uint32_t kOrdinaryLongSize = 256;
constexpr uint8_t kOrdinarySizes[] = {32, 64};

// Tiled kernels need two sizes of some length. These limits are a little over the root of each tier's work.
constexpr int64_t kSmallTierSide = 40;
constexpr int64_t kMediumTierSide = 160;

// With offsets up to this, a pointer to 2-byte elements takes every place in a 16-byte vector.
constexpr int64_t kGreatestOffset = 7;
// The input that is sure to get the outline's pattern.
constexpr size_t kLeadingInputs[] = {0, 0, 0, 1, 2};

// How often each feature is drawn.
constexpr int64_t kPlainScheduleOneIn = 4;
constexpr int64_t kUnfavouredOneIn = 8;
constexpr int64_t kTinyShortOneIn = 3;
constexpr int64_t kTinyEmptyOneIn = 12;
constexpr int64_t kLikeliestSlotOneIn = 3;
constexpr int64_t kTwoLongSizesOneIn = 4;
constexpr int64_t kNoViewsOneIn = 4;
constexpr int64_t kConstantsOneIn = 12;

// The patterns of the other inputs.
enum class OtherInputs : uint8_t { Moderate, Varied, Alike };
constexpr Weighted<OtherInputs> kOtherInputs[] = {
    {1, OtherInputs::Moderate}, {1, OtherInputs::Varied}, {2, OtherInputs::Alike}};

uint8_t draw_byte(Random& random) { return static_cast<uint8_t>(random.next()); }

uint8_t draw_schedule(Random& random) {
  const bool is_plain = random.one_in(kPlainScheduleOneIn);
  return is_plain ? static_cast<uint8_t>(random.below(2)) : draw_byte(random);
}

void make_ordinary(Recipe& recipe, Random& random) {
  recipe.flags = Recipe::kOrdinary;
  recipe.tier = kMediumTier;
  recipe.long_size = kOrdinaryLongSize;
  for (uint8_t& size : recipe.sizes) size = random.pick(kOrdinarySizes);
}

int64_t draw_tiny_long_size(Random& random) {
  const bool is_short = random.one_in(kTinyShortOneIn);
  const int64_t size = is_short ? draw_short_size(random) : draw_long_size(kWorkOfTier[kTinyTier], random);
  const bool is_empty = random.one_in(kTinyEmptyOneIn);
  return is_empty ? 0 : size;
}

void draw_sizes(Recipe& recipe, Random& random) {
  const uint8_t tier = recipe.tier;
  const int64_t long_size = tier == kTinyTier ? draw_tiny_long_size(random) : draw_long_size(recipe.work(), random);
  recipe.long_size = static_cast<uint32_t>(long_size);
  recipe.long_slot = random.one_in(kLikeliestSlotOneIn) ? 0 : draw_byte(random);

  const bool has_two_long_sizes = (tier == kSmallTier || tier == kMediumTier) && random.one_in(kTwoLongSizesOneIn);
  if (has_two_long_sizes) {
    const int64_t side = tier == kSmallTier ? kSmallTierSide : kMediumTierSide;
    recipe.long_size = static_cast<uint32_t>(draw_long_size(side, random));
    recipe.second_size = static_cast<uint16_t>(draw_long_size(side, random));
  }

  // An empty axis would waste one of the rare larger cases.
  const uint8_t least_size = tier >= kMediumTier ? 1 : 0;
  for (uint8_t& size : recipe.sizes) size = std::max(draw_short_size(random), least_size);
}

Pattern draw_other_pattern(OtherInputs others, Pattern leading, Random& random) {
  if (others == OtherInputs::Moderate) return Pattern::Moderate;
  // Alike inputs make these draws too, since every later field of the recipe depends on the number of draws.
  const Pattern any = weighted_pattern(random.next());
  const Pattern varied = random.pick({Pattern::Related, any});
  return others == OtherInputs::Varied ? varied : leading;
}

void draw_patterns(Recipe& recipe, Pattern leading, Random& random) {
  const OtherInputs others = pick_weighted<kOtherInputs>(random);
  for (uint8_t& pattern : recipe.patterns) pattern = static_cast<uint8_t>(draw_other_pattern(others, leading, random));
  const size_t leading_input = random.pick(kLeadingInputs);
  recipe.patterns[leading_input] = static_cast<uint8_t>(leading);
}

void draw_offsets(Recipe& recipe, Random& random) {
  const bool has_offsets = random.one_in(2);
  if (!has_offsets) return;
  for (uint8_t& offset : recipe.offsets) {
    const bool is_aligned = random.one_in(2);
    offset = is_aligned ? 0 : static_cast<uint8_t>(random.between(1, kGreatestOffset));
  }
}

}  // namespace

Recipe recipe_from(const Outline& outline) {
  Random random(outline.seed);
  Recipe recipe;
  recipe.layout_seed = static_cast<uint32_t>(random.next());
  recipe.value_seed = static_cast<uint32_t>(random.next());
  recipe.rank = outline.rank;
  recipe.schedule = draw_schedule(random);
  if (outline.is_ordinary) {
    make_ordinary(recipe, random);
    return recipe;
  }

  recipe.tier = outline.tier;
  if (random.one_in(kUnfavouredOneIn)) recipe.flags |= Recipe::kUnfavoured;
  draw_sizes(recipe, random);
  draw_patterns(recipe, outline.pattern, random);
  draw_offsets(recipe, random);
  recipe.view_seed = random.one_in(kNoViewsOneIn) ? 0 : draw_byte(random);
  recipe.kernel = static_cast<uint16_t>(random.next());
  if (random.one_in(kConstantsOneIn)) recipe.flags |= Recipe::kConstants;
  return recipe;
}

}  // namespace warpcheck
