#include "props/property.hpp"

#include <rapidcheck.h>

#include "core/hash.hpp"
#include "props/generators.hpp"

namespace warpcheck {

Recipe recipe_for(const Kernel& kernel, uint64_t seed, int64_t index, int size) {
  const rc::Random random(rc::Random::Key{seed, hash_bits(kernel.name()), static_cast<uint64_t>(index), 0});
  const gen::RecipeKind kind = index < kOrdinaryCases ? gen::RecipeKind::Ordinary : gen::RecipeKind::Edge;
  return gen::draw_recipe(kind, random, size);
}

}  // namespace warpcheck
