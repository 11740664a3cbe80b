// The oracle's loops for float32, beside its general one.
#include <gtest/gtest.h>

#include "tests/reference/judge_result.hpp"

namespace warpcheck {
namespace {

void expect_same_element(const Expected& quick, const Expected& general, int64_t at) {
  const bool are_nans = std::isnan(quick.value.value(at)) && std::isnan(general.value.value(at));
  EXPECT_TRUE(are_nans || quick.value.bits(at) == general.value.bits(at)) << at;
  if (are_nans) return;
  EXPECT_EQ(quick.bound(at).lo, general.bound(at).lo) << at;
  EXPECT_EQ(quick.bound(at).hi, general.bound(at).hi) << at;
  EXPECT_EQ(quick.bound(at).flags, general.bound(at).flags) << at;
}

TEST(InlinedOperators, GiveWhatTheGeneralLoopGives) {
  const std::pair<const char*, int> operators[] = {{"Neg", 1}, {"Abs", 1}, {"Relu", 1},
                                                   {"Add", 2}, {"Sub", 2}, {"Mul", 2}};
  for (const auto& [name, input_count] : operators) {
    const Kernel kernel = kernel_for(name, DType::Float32, input_count);
    for (int index = 0; index < 150; ++index) {
      SCOPED_TRACE(std::string(name) + " in case " + std::to_string(index));
      const Case test_case = generated_case(kernel, index);
      Numerics numerics;
      if (index % 3 == 0) numerics.products = DType::BFloat16;
      // A list of the elements that are unknown, though it names none, takes the general loop.
      std::vector<Slot> listed = test_case.outputs;
      listed[0]->unknown.assign(listed[0]->size(), false);
      const Expected quick = evaluate(*kernel.op, test_case, numerics).at(0);
      const Expected general = evaluate(*kernel.op, test_case, numerics, listed).at(0);
      for (int64_t at = 0; at < std::min<int64_t>(quick.value.size(), 1000); ++at)
        expect_same_element(quick, general, at);
      if (kernel.op->nan_bits == NanBits::Copied) {
        EXPECT_EQ(quick.value.bytes, general.value.bytes);
      }
    }
  }
}

}  // namespace
}  // namespace warpcheck
