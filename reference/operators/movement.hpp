#pragma once

#include "core/tensor.hpp"

namespace warpcheck {

// Axis i of the result is axis order[i] of the source.
Tensor transposed(const Tensor& source, const Shape& order);

bool all_within(const Tensor& indices, int64_t lo, int64_t hi);
// Brings each index into [lo, hi], where lo is 0 or -(hi + 1). It keeps a sign that is allowed.
void wrap_into(Tensor& indices, int64_t lo, int64_t hi);

}  // namespace warpcheck
