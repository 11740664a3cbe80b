#include "fuzz/mutator.hpp"

#include "search/edge_values.hpp"

namespace warpcheck {
namespace {

// Large cases are slow, so they are drawn seldom, and their offspring mostly fall back to a small size.
uint8_t draw_tier(Random& random) {
  const int64_t ticket = random.below(200);
  return ticket < 80 ? 0 : ticket < 184 ? 1 : ticket < 198 ? 2 : 3;
}

Recipe fresh_recipe(Random& random) {
  return recipe_from({false, draw_tier(random), random.pick<uint8_t>({0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5}),
                      weighted_pattern(random.next()), random.next()});
}

}  // namespace

Mutator::Mutator(const Kernel& kernel) {
  for (const Argument& input : kernel.inputs) {
    if (input.is_present()) types_.push_back(input.dtype);
  }
}

uint64_t Mutator::draw_compared(Random& random) const {
  const auto start = static_cast<size_t>(random.next());
  for (size_t i = 0; i < compared_.size(); ++i) {
    if (const uint64_t operand = compared_[(start + i * 97) % compared_.size()]; operand != 0) return operand;
  }
  return 0;
}

void Mutator::mutate_recipe(Recipe& recipe, Random& random) const {
  const Recipe fresh = fresh_recipe(random);
  const auto slot = static_cast<size_t>(random.below(random.one_in(4) ? Recipe::kSlots : 3));
  switch (random.below(10)) {
    case 0: recipe.value_seed = fresh.value_seed; break;
    case 1: recipe.layout_seed = fresh.layout_seed; break;
    case 2: recipe.rank = fresh.rank, recipe.long_slot = fresh.long_slot; break;
    case 3: recipe.tier = fresh.tier, recipe.long_size = fresh.long_size, recipe.second_size = fresh.second_size; break;
    case 4: recipe.long_size = std::max<int64_t>(recipe.long_size + random.between(-4, 4), 0); break;
    case 5: recipe.sizes[slot] = fresh.sizes[slot]; break;
    case 6: recipe.patterns[slot] = static_cast<uint8_t>(weighted_pattern(random.next())); break;
    case 7: recipe.offsets[slot] = fresh.offsets[slot]; break;
    case 8: recipe.schedule = fresh.schedule, recipe.flags = fresh.flags; break;
    default:
      if (const uint64_t size = draw_compared(random) + random.between(-1, 1);
          size <= static_cast<uint64_t>(recipe.work()))
        recipe.long_size = size;
  }
}

void Mutator::mutate_patches(std::vector<Patch>& patches, Random& random) const {
  if (patches.empty() || random.one_in(3)) {
    // Elements at one position of different inputs meet in an elementwise kernel.
    const auto anywhere = static_cast<uint32_t>(random.one_in(2) ? 0 : random.next());
    const uint32_t position =
        patches.empty() || random.one_in(3) ? anywhere : random.pick(patches).position + random.pick({0, 0, 0, 1});
    patches.push_back({random.next(), position, static_cast<uint32_t>(random.below(std::ssize(types_)))});
    std::swap(patches.back(), patches[0]);
  } else {
    std::swap(patches[random.below(std::ssize(patches))], patches[0]);
  }
  Patch& patch = patches[0];
  const DType type = types_[patch.input % types_.size()];
  switch (random.below(8)) {
    case 0: patch.bits = any_edge(type, random); break;
    case 1: patch.bits = draw_compared(random); break;
    case 2: patch.bits = neighbour(type, draw_compared(random) & all_bits(type), random.between(-1, 1)); break;
    case 3:
      patch.bits = neighbour(type, patch.bits & all_bits(type),
                             random.pick({1, -1}) * (int64_t{1} << random.below(8 * bytes_of(type) - 1)));
      break;
    case 4: patches.erase(patches.begin()); break;
    default: patch.bits ^= uint64_t{1} << random.below(int64_t{8} * bytes_of(type));
  }
}

void Mutator::mutate(FuzzInput& input, Random& random) const {
  const bool is_large = input.recipe.work() > kWorkOfTier[1];
  const bool is_blank = input.recipe.layout_seed == 0;  // as libFuzzer's first input is
  if (is_blank || random.one_in(4) || (is_large && !random.one_in(6))) {
    input = {fresh_recipe(random), {}};
  } else if (types_.empty() || random.one_in(3)) {
    mutate_recipe(input.recipe, random);
  } else {
    mutate_patches(input.patches, random);
  }
}

FuzzInput Mutator::cross(const FuzzInput& a, const FuzzInput& b, Random& random) {
  FuzzInput child = a.recipe.work() <= b.recipe.work() ? a : b;
  const FuzzInput& other = a.recipe.work() <= b.recipe.work() ? b : a;
  if (random.one_in(2)) {
    child.recipe.patterns = other.recipe.patterns;
    child.recipe.value_seed = other.recipe.value_seed;
  }
  child.patches.insert(child.patches.end(), other.patches.begin(), other.patches.end());
  return child;
}

}  // namespace warpcheck
