#include "search/calls/call_history.hpp"

#include <gmock/gmock.h>

#include "tests/kernels_for_tests.hpp"

namespace warpcheck {
namespace {

TEST(CallHistory, KeepsTheFirstCallAndTheLatestThreeInOrder) {
  const Kernel kernel = kernel_for("Neg", DType::Float32, 1);
  const auto call_of = [&](double value) { return case_for(kernel, {Tensor::of(DType::Float32, {1}, {value})}); };
  CallHistory history;
  for (int call = 0; call < 4; ++call) history.add(call_of(call));
  for (int call = 4; call < 11; ++call) {
    Case traded = call_of(call);
    history.trade(traded);
    EXPECT_EQ(traded, call_of(call - 3));
    EXPECT_THAT(history.sequences_ending_in(kernel, call_of(-1)).front().earlier_calls,
                testing::ElementsAre(call_of(0), call_of(call - 2), call_of(call - 1), call_of(call)));
  }
}

}  // namespace
}  // namespace warpcheck
