// The oracle's answer for one output: its true values, and a bound on each.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "reference/bound.hpp"
#include "reference/parallel.hpp"

namespace warpcheck {

// Leaves new elements unset. Touching fresh pages is much of the oracle's time, so threads must be the first to do it.
template <class T>
struct UntouchedAllocator : std::allocator<T> {
  template <class U>
  void construct(U* place) {
    ::new (place) U;
  }
  template <class U>
  void construct(U* place, const U& value) {
    ::new (place) U(value);
  }
};

// What one output may hold. An element is accepted if it has the bits of `value`, if both are NaN, or if it is
// within its bound.
struct Expected {
  Expected() = default;
  explicit Expected(const Tensor& output) { restart(output); }

  // Makes it a new one for that output, and keeps its memory.
  void restart(const Tensor& output);

  Tensor value;                                          // the true result, rounded to the output's type
  std::vector<Bound, UntouchedAllocator<Bound>> bounds;  // empty if every element is exact
  std::string cause;  // why some elements cannot be judged, where there is one reason

  double least_scale = 0;  // an error this large is gross however small the output, as for a logarithm

  // An element's bound until it is given another: it adds nothing to the exact value.
  static constexpr Bound kNoBound{.value = kNaN, .lo = kInfinity, .hi = -kInfinity, .flags = 0};

  // Whether any of these elements will be judged. An operator need not compute those that will not.
  bool is_wanted(int64_t first, int64_t count = 1, int64_t step = 1) const {
    for (int64_t i = 0; i < count; ++i) {
      if (value.is_known(first + i * step)) return true;
    }
    return false;
  }

  // Call it before threads share the object. The bounds of elements that are not wanted stay unset, and take no memory.
  void make_room_for_bounds() {
    if (bounds.empty()) add_bounds();
  }
  void set(int64_t position, const Bound& bound) {
    value.set_value(position, bound.value);
    loosen(position, bound);
  }
  // For the positions `first`, `first + step` and so on.
  void set_each(int64_t first, int64_t step, std::span<const Bound> line);
  // Keeps the exact value.
  void loosen(int64_t position, const Bound& bound) {
    make_room_for_bounds();
    bounds[position] = bound;
  }
  // All that the element accepts, its exact value included.
  Bound bound(int64_t position) const {
    if (bounds.empty() || is_empty(bounds[position])) return exactly(value.value(position));
    return bounds[position];
  }

 private:
  void add_bounds();
};

}  // namespace warpcheck
