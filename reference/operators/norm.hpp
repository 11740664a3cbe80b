// What the norms and their gradients share.
#pragma once

#include <vector>

#include "reference/operator.hpp"

namespace warpcheck {

// A row's mean and variance, as two passes or Welford's method give them in any order.
struct Moments {
  explicit Moments(const std::vector<double>& row);

  Bound mean;
  Bound variance;
};

// The rows that a norm works on: all axes from `axis` on.
Lines normalized_rows(const Case& test_case);
// The input's shape with those axes set to 1; nothing if `axis` is out of range.
std::optional<Shape> statistic_shape(const Case& test_case);
// The shape of those axes, for a draft whose first input will have this shape.
Shape normalized_shape(const Case& draft, const Shape& shape);

Port statistic_port(std::string name);
AttributeSpec epsilon_attribute();

}  // namespace warpcheck
