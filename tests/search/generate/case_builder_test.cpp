#include "search/generate/case_builder.hpp"

#include <gmock/gmock.h>

#include <set>

#include "props/property.hpp"
#include "tests/kernel_of_each_operator.hpp"
#include "tests/kernels_for_tests.hpp"
#include "tests/search/generate/plain_rules.hpp"

namespace warpcheck {
namespace {

Recipe recipe_of_ten_elements() {
  Recipe recipe;
  recipe.rank = 1;
  recipe.long_size = 10;
  return recipe;
}

TEST(CaseBuilder, ReachesTheEdges) {
  const Kernel kernel = kernel_for("Neg", DType::Float32, 1);
  std::set<uint64_t> values;
  std::set<int64_t> sizes;
  std::set<int64_t> ranks;
  std::set<int64_t> offsets;
  for (int index = 0; index < 1000; ++index) {
    const Tensor input = generated_case(kernel, index).input(0);
    for (int64_t i = 0; i < input.size(); ++i) values.insert(input.bits(i));
    sizes.insert(input.shape.begin(), input.shape.end());
    ranks.insert(input.rank());
    offsets.insert(input.offset);
  }
  for (const uint64_t bits :
       {0U, 0x80000000U, 1U, 0x7f7fffffU, 0xff7fffffU, 0x7f800000U, 0xff800000U, 0x7f800001U, 0x7fc00000U})
    EXPECT_TRUE(values.contains(bits)) << bits;
  for (const int64_t size : {0, 1, 31, 32, 33, 255, 256, 257, 1024}) EXPECT_TRUE(sizes.contains(size)) << size;
  EXPECT_TRUE(ranks.contains(0) && ranks.contains(4));
  EXPECT_TRUE(offsets.contains(4));
}

TEST(CaseBuilder, MakesTheSameCaseInTheMemoryOfAnyOther) {
  std::vector<PlainRules> all_rules;
  for (const Kernel& kernel : float32_kernel_of_each_operator()) all_rules.emplace_back(kernel);
  all_rules.emplace_back(
      kernel_for("Add", DType::Float16, 2, {{"strided", {0}}, {"row_strided", {1}}, {"in_place", {1, 2}}}));
  all_rules.emplace_back(kernel_for("MatMul", DType::Float32, 2, {{"shapes", {"(m,k),(k,n)->(m,n)"}}}));
  std::optional<Case> used;
  for (int index = 20; index < 40; ++index) {
    for (const PlainRules& rules : all_rules) {
      const Recipe recipe = recipe_for(rules.kernel(), 1, index, kFullSize / 4);
      start_case(used, rules.kernel(), recipe);
      finish_case(used, rules, recipe, {}, {});
      ASSERT_EQ(used, build_case(rules, recipe)) << rules.kernel().op_name;
      ASSERT_EQ(rules.kernel().layout_refusal(used.value()), std::nullopt) << rules.kernel().op_name;
      if (index % 2 == 0) used->earlier_calls.emplace_back();
    }
  }
}

TEST(CaseBuilder, TheLastPatchAtAPositionSetsItAndNoOther) {
  const PlainRules rules(kernel_for("Neg", DType::Int16, 1));
  const std::vector<Patch> patches{{.bits = 1, .position = 3, .input = 0},
                                   {.bits = 0xabcd1234, .position = 13, .input = 5}};
  Case expected = build_case(rules, recipe_of_ten_elements()).value();
  expected.input(0).set_bits(3, 0x1234);
  EXPECT_EQ(build_case(rules, recipe_of_ten_elements(), patches), expected);
}

TEST(CaseBuilder, APatchCannotBreakTheContract) {
  const PlainRules rules(kernel_for("Neg", DType::Int32, 1, {{"range", {0, 5, 9}}}));
  const std::vector<Patch> patches{{.bits = 1000, .position = 0, .input = 0}};
  const Case test_case = build_case(rules, recipe_of_ten_elements(), patches).value();
  EXPECT_THAT(test_case.input(0).values(), testing::Each(testing::AllOf(testing::Ge(5), testing::Le(9))));
}

TEST(CaseBuilder, PlantsConstantsOnlyIfTheRecipeAsks) {
  const PlainRules rules(kernel_for("Neg", DType::Int32, 1));
  const std::vector<PtxConstant> constants{{DType::Int64, 7777}};
  const auto has_the_constant = testing::Contains(testing::DoubleNear(7777, 1));
  Recipe recipe = recipe_of_ten_elements();
  EXPECT_THAT(build_case(rules, recipe, {}, constants).value().input(0).values(), testing::Not(has_the_constant));
  recipe.flags = Recipe::kConstants;
  EXPECT_THAT(build_case(rules, recipe, {}, constants).value().input(0).values(), has_the_constant);
}

TEST(CaseBuilder, TriesOtherCasesWhenOneIsRejectedButNotForEver) {
  const Kernel kernel = kernel_for("Neg", DType::Float32, 1);
  const PlainRules odd_sizes(kernel, [](const Case& test_case) { return test_case.input(0).size() % 2 == 1; });
  EXPECT_EQ(build_case(odd_sizes, recipe_of_ten_elements()).value().input(0).size() % 2, 1);
  const PlainRules nothing(kernel, [](const Case&) { return false; });
  EXPECT_EQ(build_case(nothing, recipe_of_ten_elements()), std::nullopt);
}

}  // namespace
}  // namespace warpcheck
