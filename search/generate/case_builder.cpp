#include "search/generate/case_builder.hpp"

#include <algorithm>
#include <vector>

#include "search/generate/layout.hpp"
#include "search/generate/structure/structured_inputs.hpp"
#include "search/generate/values/edge_values.hpp"

namespace warpcheck {
namespace {

constexpr int kCaseAttempts = 32;
constexpr int kAttemptsThatStayOrdinary = 4;
constexpr int kAttemptsThatKeepTheTier = 8;
constexpr int64_t kRanksOfRetries = 4;

constexpr int64_t kMostSparseConstants = 4;
constexpr int64_t kStepsFromConstant[] = {0, 0, 1, -1};
// Code often compares a magnitude.
constexpr int64_t kNegatedConstantOneIn = 4;

// What to try after a rejected case. A precondition on shapes is met by other shapes, and one on values more often by
// a smaller tensor. So the first retries are of the same kind as the original, and the later ones are small.
Recipe retry_recipe(const Recipe& original, int attempt, Random& random) {
  const uint8_t small_tier = attempt % 2 == 0 ? kTinyTier : kSmallTier;
  Outline outline;
  outline.is_ordinary = original.has(Recipe::kOrdinary) && attempt < kAttemptsThatStayOrdinary;
  outline.tier = attempt < kAttemptsThatKeepTheTier ? original.reduced_tier() : small_tier;
  outline.rank = static_cast<uint8_t>(random.below(kRanksOfRetries));
  outline.pattern = weighted_pattern(random.next());
  outline.seed = random.next();
  return recipe_from(outline);
}

void fill_inputs(const Recipe& recipe, Random& random, Case& test_case) {
  const Tensor* previous = nullptr;
  for (size_t i = 0; i < test_case.inputs.size(); ++i) {
    if (!test_case.inputs[i]) continue;
    Tensor& tensor = *test_case.inputs[i];
    fill(tensor, recipe.pattern_of(i), previous, random);
    previous = &tensor;
  }
}

uint64_t draw_near_constant(std::span<const PtxConstant> constants, DType type, Random& random) {
  const int64_t steps = random.pick(kStepsFromConstant);
  const PtxConstant constant = random.pick(constants);
  const bool is_negated = is_float(type) && random.one_in(kNegatedConstantOneIn);
  const uint64_t bits = neighbour(type, constant.as(type), steps);
  return is_negated ? bits ^ sign_bit(type) : bits;
}

// A few elements, or all, become the kernel's own constants or their neighbours.
void plant_constants(std::span<const PtxConstant> constants, Random& random, Case& test_case) {
  const bool is_dense = random.one_in(2);
  for (Slot& input : test_case.inputs) {
    const int64_t count = input ? input->size() : 0;
    const int64_t planted = is_dense ? count : std::min(count, random.between(1, kMostSparseConstants));
    for (int64_t i = 0; i < planted; ++i) {
      const uint64_t bits = draw_near_constant(constants, input->dtype, random);
      const int64_t position = is_dense ? i : random.below(count);
      input->set_bits(position, bits);
    }
  }
}

void apply_patches(std::span<const Patch> patches, Case& test_case) {
  if (patches.empty()) return;
  std::vector<Tensor*> targets;
  for (Slot& input : test_case.inputs) {
    if (input && !input->bytes.empty()) targets.push_back(&*input);
  }
  if (targets.empty()) return;
  for (const Patch& patch : patches) {
    Tensor& tensor = *targets[patch.input % targets.size()];
    tensor.set_bits(patch.position % tensor.size(), patch.bits & all_bits(tensor.dtype));
  }
}

// Returns whether the contract admits it.
bool fill_once(Case& layout, const InputRules& rules, const Recipe& recipe, std::span<const Patch> patches,
               std::span<const PtxConstant> constants, Random& random) {
  const auto plant = [&](Case& filled) {
    if (recipe.has(Recipe::kConstants) && !constants.empty()) plant_constants(constants, random, filled);
  };
  return fill_layout(rules, recipe, std::cref(plant), random, layout, patches);
}

}  // namespace

bool fill_layout(const InputRules& rules, const Recipe& recipe, const std::function<void(Case&)>& arrange,
                 Random& random, Case& layout, std::span<const Patch> patches) {
  const Kernel& kernel = rules.kernel();
  fill_inputs(recipe, random, layout);
  arrange(layout);
  if (kernel.op != nullptr && kernel.op->favour && !recipe.has(Recipe::kUnfavoured)) kernel.op->favour(layout);
  const bool is_plain = recipe.has(Recipe::kOrdinary) && !recipe.has(Recipe::kEdgesOfStructure);
  fill_structures(kernel, is_plain ? Boldness::Ordinary : Boldness::Edges, random, layout);
  apply_patches(patches, layout);
  const Replacement replacement = recipe.has(Recipe::kOrdinary) ? Replacement::Inside : Replacement::InsideOrEnd;
  if (!fit_to_contract(rules, layout, replacement, random)) return false;
  if (!is_plain) plant_garbage(rules, random, layout);
  return true;
}

bool fit_to_contract(const InputRules& rules, Case& test_case, Replacement replacement, Random& random) {
  conform_inputs(rules.kernel(), replacement, random, test_case);
  rules.prepare(test_case);
  return !rules.value_refusal(test_case);
}

void start_case(std::optional<Case>& test_case, const Kernel& kernel, const Recipe& recipe) {
  if (!test_case) test_case.emplace();
  if (!lay_out_in(*test_case, kernel, recipe)) test_case.reset();
}

void finish_case(std::optional<Case>& test_case, const InputRules& rules, const Recipe& recipe,
                 std::span<const Patch> patches, std::span<const PtxConstant> constants) {
  for (int attempt = 0; attempt < kCaseAttempts; ++attempt) {
    Random random(recipe.value_seed, attempt);
    const Recipe tried = attempt == 0 ? recipe : retry_recipe(recipe, attempt, random);
    if (attempt != 0) start_case(test_case, rules.kernel(), tried);
    if (test_case && fill_once(*test_case, rules, tried, patches, constants, random)) return;
  }
  test_case.reset();
}

std::optional<Case> build_case(const InputRules& rules, const Recipe& recipe, std::span<const Patch> patches,
                               std::span<const PtxConstant> constants) {
  std::optional<Case> test_case;
  start_case(test_case, rules.kernel(), recipe);
  finish_case(test_case, rules, recipe, patches, constants);
  return test_case;
}

}  // namespace warpcheck
