// Judges a kernel's output against what is expected of it.
#pragma once

#include <string>

#include "core/finding.hpp"
#include "reference/expected.hpp"

namespace warpcheck {

// Adds the output's elements to the outcome's counts, and makes it a mismatch if one is not accepted and it has no
// finding yet. An element counts as judged only if a grossly wrong value would have been rejected.
void compare(const std::string& name, const Tensor& actual, const Expected& expected, const Numerics& numerics,
             const Stated& stated, Outcome& outcome);

// Such as "y[2, 0]".
std::string format_element(const std::string& name, const Shape& shape, int64_t position);

}  // namespace warpcheck
