// The short ways to a case's shapes, to its refusal and to its expected values, beside the general ones.
#include <gtest/gtest.h>

#include "reference/registry.hpp"
#include "reference/structure.hpp"
#include "tests/kernel_of_each_operator.hpp"
#include "tests/kernels_for_tests.hpp"

namespace warpcheck {
namespace {

// As bits, so that a NaN equals itself.
std::vector<std::array<uint64_t, 4>> bits_of_bounds(const Expected& expected) {
  std::vector<std::array<uint64_t, 4>> all;
  for (const Bound& bound : expected.bounds) {
    all.push_back({std::bit_cast<uint64_t>(bound.value), std::bit_cast<uint64_t>(bound.lo),
                   std::bit_cast<uint64_t>(bound.hi), bound.flags});
  }
  return all;
}

void expect_same_result(const Expected& reused, const Expected& fresh) {
  EXPECT_EQ(reused.value, fresh.value);
  EXPECT_EQ(bits_of_bounds(reused), bits_of_bounds(fresh));
  EXPECT_EQ(reused.cause, fresh.cause);
  EXPECT_EQ(reused.least_scale, fresh.least_scale);
}

TEST(Evaluate, GivesTheSameResultInTheMemoryOfAnyOther) {
  const std::vector<Kernel> kernels = float32_kernel_of_each_operator();
  std::vector<Expected> reused;
  for (int index = 20; index < 30; ++index) {
    for (const Kernel& kernel : kernels) {
      SCOPED_TRACE(kernel.op_name + " in case " + std::to_string(index));
      Case test_case = generated_case(kernel, index);
      if (kernel.op->prepare) kernel.op->prepare(test_case);
      Numerics numerics;
      numerics.flush_subnormals = index % 2 == 0;
      const std::vector<Expected> fresh = evaluate(*kernel.op, test_case, numerics);
      reused = evaluate(*kernel.op, test_case, numerics, {}, std::move(reused));
      ASSERT_EQ(reused.size(), fresh.size());
      for (size_t i = 0; i < fresh.size(); ++i) expect_same_result(reused[i], fresh[i]);
      reused.front().value.unknown.assign(reused.front().value.size(), true);
    }
  }
}

TEST(FitOutputs, GivesAnOperatorThatOnlyBroadcastsTheOutputThatItWouldInfer) {
  std::vector<Kernel> kernels = float32_kernel_of_each_operator();
  kernels.push_back(kernel_for("Add", DType::Float16, 2, {{"strided", {0}}, {"strided", {2}}, {"in_place", {1, 2}}}));
  kernels.push_back(kernel_for("Neg", DType::Float32, 1, {{"shapes", {"(m,n)->(m,n)"}}, {"row_strided", {1}}}));
  std::erase_if(kernels, [](const Kernel& kernel) { return !kernel.op->only_broadcasts; });
  ASSERT_GT(kernels.size(), 20U);
  for (const Kernel& kernel : kernels) {
    Operator inferring = *kernel.op;
    inferring.only_broadcasts = false;
    Kernel general = kernel;
    general.op = &inferring;
    for (int index = 20; index < 60; ++index) {
      Case by_short_path = generated_case(kernel, index);
      ASSERT_EQ(by_short_path, generated_case(general, index)) << kernel.op_name;
      // As the shrinker does, which leaves the output its earlier shape and strides.
      for (Slot& input : by_short_path.inputs) {
        if (input) input->shape.assign(input->rank(), 2);
      }
      Case inferred = by_short_path;
      ASSERT_EQ(kernel.fit_outputs(by_short_path), general.fit_outputs(inferred));
      ASSERT_EQ(by_short_path, inferred) << kernel.op_name;
    }
  }
}

TEST(AdmitsAnyValues, HoldsOnlyWhereNoClauseCanRefuseAValue) {
  const std::vector<ClauseText> limits{{"finite", {}}, {"no_nan", {}}, {"range", {1, -1.0, 1.0}}};
  for (const ClauseText& limit : limits) {
    const Kernel kernel = kernel_for("Add", DType::Float32, 2, {limit});
    const Case test_case =
        case_for(kernel, {Tensor::of(DType::Float32, {1}, {0}), Tensor::of(DType::Float32, {1}, {kNaN})});
    EXPECT_FALSE(admits_any_values(kernel)) << limit.name;
    EXPECT_NE(kernel.value_refusal(test_case), std::nullopt) << limit.name;
  }

  const Kernel open = kernel_for("Add", DType::Float32, 2, {{"aligned", {16}}});
  ASSERT_TRUE(admits_any_values(open));
  for (int index = 0; index < 200; ++index) {
    const Case test_case = generated_case(open, index);
    for (const size_t input : {0, 1}) EXPECT_EQ(input_refusal(open, test_case, input, {}), std::nullopt);
  }
}

}  // namespace
}  // namespace warpcheck
