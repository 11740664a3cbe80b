// RapidCheck generators. They draw a recipe and not elements: a generator for each element is about 170 times slower,
// and RapidCheck's own floats are never NaN, Inf or subnormal.
#pragma once

#include <rapidcheck/Gen.h>
#include <rapidcheck/Random.h>

#include "search/generate/values/recipe.hpp"

namespace warpcheck::gen {

// Aligned tensors of round sizes and moderate values.
rc::Gen<Recipe> ordinary_recipe();
// Anything, biased toward the edges. Large cases are rare.
rc::Gen<Recipe> edge_recipe();

// What those two generate, for a caller that needs no shrinkable.
enum class RecipeKind : uint8_t { Ordinary, Edge };
Recipe draw_recipe(RecipeKind kind, rc::Random random, int size);

}  // namespace warpcheck::gen
