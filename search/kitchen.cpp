#include "search/kitchen.hpp"

#include "search/layout.hpp"

namespace warpcheck {
namespace {

constexpr int kAttempts = 32;
constexpr int kMaxSweptBits = 16;

int bits_in(DType type) { return std::bit_width(all_bits(type)); }

void fill_inputs(const Recipe& recipe, Random& random, Case& test_case) {
  const Tensor* previous = nullptr;
  int shift = 0;
  for (size_t i = 0; i < test_case.inputs.size(); ++i) {
    if (!test_case.inputs[i]) continue;
    Tensor& tensor = *test_case.inputs[i];
    fill(tensor, static_cast<Pattern>(recipe.patterns[i % Recipe::kSlots] % static_cast<uint8_t>(Pattern::Count)),
         previous, random);
    previous = &tensor;
    if (!recipe.has(Recipe::kEveryPattern) || shift >= kMaxSweptBits) continue;
    for (int64_t at = 0, count = tensor.size(); at < count; ++at)
      tensor.set_bits(at, at >> shift & all_bits(tensor.dtype));
    shift += bits_in(tensor.dtype);
  }
}

void apply(std::span<const Patch> patches, Case& test_case) {
  std::vector<Tensor*> targets;
  for (Slot& input : test_case.inputs) {
    if (input && !input->bytes.empty()) targets.push_back(&*input);
  }
  for (const Patch& patch : targets.empty() ? std::span<const Patch>{} : patches) {
    Tensor& tensor = *targets[patch.input % targets.size()];
    tensor.set_bits(patch.position % tensor.size(), patch.bits & all_bits(tensor.dtype));
  }
}

}  // namespace

std::optional<Case> cook(const Harness& harness, const Recipe& recipe, std::span<const Patch> patches) {
  const Kernel& kernel = harness.kernel();
  Recipe current = recipe;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    Random random(recipe.value_seed, attempt);
    // A precondition on values is met more often by a smaller tensor, and one on shapes by other shapes.
    if (attempt > 0)
      current = recipe_from({recipe.has(Recipe::kOrdinary) && attempt < 4,
                             static_cast<uint8_t>(attempt < 8 ? recipe.tier % 4 : attempt % 2),
                             static_cast<uint8_t>(random.below(4)), weighted_pattern(random.next()), random.next()});
    std::optional<Case> test_case = lay_out(kernel, current);
    if (!test_case) continue;
    fill_inputs(current, random, *test_case);
    if (kernel.op != nullptr && kernel.op->favour && !current.has(Recipe::kUnfavoured)) kernel.op->favour(*test_case);
    if (!patches.empty()) apply(patches, *test_case);
    for (size_t i = 0; i < kernel.inputs.size(); ++i) {
      if (test_case->inputs[i])
        conform(*test_case->inputs[i], kernel.contract.values[kernel.inputs[i].parameter],
                !current.has(Recipe::kOrdinary), random);
    }
    harness.prepare(*test_case);
    if (!harness.value_refusal(*test_case)) return test_case;
  }
  return std::nullopt;
}

std::optional<Recipe> sweep_recipe(const Kernel& kernel) {
  int bits = 0;
  for (const Argument& input : kernel.inputs) bits += input.is_present() ? bits_in(input.dtype) : 0;
  if (kernel.op == nullptr || !kernel.op->is_elementwise || bits > kMaxSweptBits) return std::nullopt;
  Recipe recipe;
  recipe.flags = Recipe::kEveryPattern | Recipe::kUnfavoured;
  recipe.tier = kWorkOfTier.size() - 1;
  recipe.rank = 1;
  recipe.long_size = 1U << bits;
  recipe.sizes.fill(1);
  return recipe;
}

}  // namespace warpcheck
