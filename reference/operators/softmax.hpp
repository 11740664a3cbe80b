// The normaliser that Softmax, LogSoftmax, ReduceLogSumExp and Attention share.
#pragma once

#include <vector>

#include "reference/bound.hpp"

namespace warpcheck {

// The error of exp(x - peak), in roundings: the subtraction's and a change of base's grow with the distance.
double shifted_exp_roundings(double x, double peak);

// The error, in roundings, of adding `count` exponentials in any order. An online kernel rescales its sum by one more
// exponential each time the peak rises.
double normalizer_roundings(int64_t count);

// log(sum(exp(x))), with NaN for a row that has one, and its limits for +Inf and for a row of only -Inf.
Bound log_sum_exp(const std::vector<double>& row);

}  // namespace warpcheck
