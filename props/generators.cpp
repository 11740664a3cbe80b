#include "props/generators.hpp"

#include <rapidcheck.h>

#include <algorithm>

#include "search/generate/values/weighted.hpp"

namespace warpcheck::gen {
namespace {

constexpr Weighted<uint8_t> kTiers[] = {{320, kTinyTier}, {560, kSmallTier}, {108, kMediumTier}, {12, kLargeTier}};
constexpr Weighted<uint8_t> kRanks[] = {{4, 0}, {30, 1}, {35, 2}, {18, 3}, {9, 4}, {3, 5}, {1, 6}};

// As rc::gen::weightedElement draws, but with no shrinkable to allocate.
template <const auto& Table>
uint8_t draw_weighted(rc::Random random) {
  const auto& choices = kChoiceByTicket<Table>;
  return choices[random.next() % choices.size()];
}

// A failing case is shrunk as a whole, by search/shrink/, so the recipe's parts need no shrinks of their own.
rc::Gen<Recipe> recipes(RecipeKind kind) {
  return [kind](const rc::Random& random, int size) { return rc::shrinkable::just(draw_recipe(kind, random, size)); };
}

}  // namespace

Recipe draw_recipe(RecipeKind kind, rc::Random random, int size) {
  Outline outline;
  outline.is_ordinary = kind == RecipeKind::Ordinary;
  outline.tier = std::min(draw_weighted<kTiers>(random.split()), largest_tier(size));
  outline.rank = draw_weighted<kRanks>(random.split());
  outline.pattern = weighted_pattern(random.next());
  outline.seed = random.next();
  return recipe_from(outline);
}

rc::Gen<Recipe> ordinary_recipe() { return recipes(RecipeKind::Ordinary); }
rc::Gen<Recipe> edge_recipe() { return recipes(RecipeKind::Edge); }

}  // namespace warpcheck::gen
