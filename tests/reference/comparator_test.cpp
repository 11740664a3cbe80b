// What the comparator accepts, and what it says of a mismatch.
#include <gtest/gtest.h>

#include "tests/reference/judge_result.hpp"

namespace warpcheck {
namespace {

TEST(Comparator, ANaNForANumberFailsWhateverTheTolerance) {
  EXPECT_EQ(judge("Neg", {row({1})}, {NAN}, {.ulp = 1e30, .absolute = 1e300, .relative = 1e300}).verdict,
            Verdict::Fail);
  EXPECT_EQ(judge("Neg", {row({1})}, {NAN}, {}, {.tolerance = 1e300}).verdict, Verdict::Fail);
  EXPECT_EQ(judge("Neg", {row({NAN})}, {NAN}).verdict, Verdict::Pass);
  EXPECT_EQ(judge("Neg", {row({NAN})}, {NAN}, {}, {.allow_nan = false}).verdict, Verdict::Fail);
  EXPECT_EQ(judge("Neg", {row({NAN})}, {1}, {}, {.tolerance = 1e300}).verdict, Verdict::Fail);
}

TEST(Comparator, ANaNOfOtherBitsPassesInEveryTypeAndHidesNoOtherElement) {
  for (const DType type : {DType::Float16, DType::BFloat16, DType::Float32, DType::Float64}) {
    const Tensor input = Tensor::of(type, {3}, {NAN, 2, 0});
    const Outcome right = judge("Neg", {input}, {NAN, -2, -0.0});
    EXPECT_EQ(right.verdict, Verdict::Pass);
    EXPECT_EQ(right.elements_judged, 3);
    EXPECT_EQ(judge("Neg", {input}, {NAN, NAN, -0.0}).finding.element, 1);
    EXPECT_EQ(judge("Neg", {input}, {NAN, -2, 0}).finding.element, 2);
    EXPECT_EQ(judge("Neg", {input}, {INFINITY, -2, -0.0}).finding.element, 0);
  }
}

TEST(Comparator, AMismatchShowsValuesBitsRangeIndexAndCount) {
  EXPECT_EQ(judge("Neg", {row({1, 2, 3})}, {-1, 5, 7}, {.absolute = 0.5}).finding.message,
            "y[1] is 5 (0x40a00000); expected -2 (0xc0000000), accepted [-2.5, -1.5]. 2 of 3 differ.");
}

TEST(Comparator, AMismatchNamesAGrossErrorBeforeAMarginalOne) {
  EXPECT_EQ(judge("Neg", {row({1, 2, 3})}, {-1 - 0x1p-23, 5, 7}).finding.element, 1);
  EXPECT_EQ(judge("Neg", {row({1, 2, 3})}, {-1 - 0x1p-23, -2 - 0x1p-22, -3}).finding.element, 0);
}

TEST(Comparator, StatedDataAndToleranceReplaceTheOracles) {
  EXPECT_EQ(judge("Neg", {row({1})}, {-1}, {}, {.data = row({4})}).verdict, Verdict::Fail);
  EXPECT_EQ(judge("Neg", {row({1})}, {4.25}, {}, {.data = row({4}), .tolerance = 0.25}).verdict, Verdict::Pass);
  EXPECT_EQ(judge("Exp", {row({0})}, {1 + 0x1p-23}).verdict, Verdict::Pass);
  EXPECT_EQ(judge("Exp", {row({0})}, {1 + 0x1p-23}, {}, {.tolerance = 0}).verdict, Verdict::Fail);
}

TEST(Comparator, FindsOneWrongElementAnywhereInALongOutput) {
  constexpr int64_t kCount = 600;
  const Tensor zeros = Tensor::zeros(DType::Float32, {kCount});
  for (int64_t at = 0; at < kCount; at += 7) {
    for (const double wrong : {1.001, 0.999, double{NAN}, double{INFINITY}}) {
      std::vector<double> results(kCount, 1);
      results[at] = wrong;
      const Outcome outcome = judge("Exp", {zeros}, results);
      ASSERT_EQ(outcome.finding.element, at) << wrong;
      ASSERT_EQ(outcome.elements_judged, kCount);
    }
  }
}

TEST(Comparator, AnOutputOfZerosIsJudgedUnlessItsBoundIsWide) {
  EXPECT_EQ(judge("Abs", {row({0})}, {0}, {.absolute = 1e-6}).elements_judged, 1);
  EXPECT_EQ(judge("Abs", {row({0})}, {0}, {.absolute = 1}).elements_judged, 0);
}

}  // namespace
}  // namespace warpcheck
