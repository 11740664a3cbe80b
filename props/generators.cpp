#include "props/generators.hpp"

#include <rapidcheck.h>

namespace warpcheck::gen {
namespace {

// A failing case is shrunk as a whole, by search/shrinker.hpp, so the recipe's parts need no shrinks of their own.
rc::Gen<Recipe> recipe(bool is_ordinary) {
  const auto tier = rc::gen::weightedElement<uint8_t>({{320, 0}, {560, 1}, {108, 2}, {12, 3}});
  const auto rank = rc::gen::weightedElement<uint8_t>({{4, 0}, {30, 1}, {35, 2}, {18, 3}, {9, 4}, {3, 5}, {1, 6}});
  return [=](const rc::Random& source, int size) {
    rc::Random random = source;
    Outline outline{is_ordinary, tier(random.split(), size).value(), rank(random.split(), size).value(), {}, 0};
    outline.tier = std::min(outline.tier, largest_tier(size));
    outline.pattern = weighted_pattern(random.next());
    outline.seed = random.next();
    return rc::shrinkable::just(recipe_from(outline));
  };
}

}  // namespace

rc::Gen<Recipe> ordinary_recipe() { return recipe(true); }
rc::Gen<Recipe> edge_recipe() { return recipe(false); }

}  // namespace warpcheck::gen
