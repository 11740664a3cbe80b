#pragma once

#include <string>
#include <vector>

#include "reference/bound.hpp"

namespace warpcheck {

// What one output may hold. An element is accepted if it has the bits of `value`, if both are NaN, or if it is
// within its bound.
struct Expected {
  Expected() = default;
  explicit Expected(const Tensor& output) : value(Tensor::zeros(output.dtype, output.shape)) {}

  Tensor value;               // the true result, rounded to the output's type
  std::vector<Bound> bounds;  // empty if every element is exact
  std::string cause;          // why some elements cannot be judged, where there is one reason

  double least_scale = 0;  // an error this large is gross however small the output, as for a logarithm

  // An element's bound until it is given another: it adds nothing to the exact value.
  static constexpr Bound kNoBound{kNaN, kInfinity, -kInfinity, 0};

  // Call it before threads share the object.
  void make_room_for_bounds() {
    if (bounds.empty()) bounds.assign(value.size(), kNoBound);
  }
  void set(int64_t position, const Bound& bound) {
    value.set_value(position, bound.value);
    loosen(position, bound);
  }
  // Keeps the exact value.
  void loosen(int64_t position, const Bound& bound) {
    make_room_for_bounds();
    bounds[position] = bound;
  }
  // All that the element accepts, its exact value included.
  Bound bound(int64_t position) const {
    const Bound exact = exactly(value.value(position));
    return bounds.empty() || (!has_finite(bounds[position]) && bounds[position].flags == 0) ? exact : bounds[position];
  }
};

}  // namespace warpcheck
