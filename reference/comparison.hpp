// One output beside what is expected of it, element by element. `at` is an element's row-major position.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/error_map.hpp"
#include "reference/expected.hpp"

namespace warpcheck {

class Comparison {
 public:
  // All four must outlive this.
  Comparison(const Tensor& actual, const Expected& expected, const Numerics& numerics, const Stated& stated);

  // Whether the oracle's bound stands as it is.
  bool is_plain() const { return is_plain_; }
  // Whether the oracle is exact, and each element has its bits, or is a NaN where it has one.
  bool is_identical() const;

  // What an element may be, besides the true value's own bits. The `bound` of the functions below is this.
  Bound allowance(int64_t at) const {
    const Bound own = expected_.bounds.empty() ? Expected::kNoBound : expected_.bounds[at];
    return is_plain_ ? own : adjusted(at, own);
  }
  bool accepts(int64_t at, const Bound& bound) const;
  // Whether the bound is narrow enough to reject a grossly wrong value.
  bool is_judged(const Bound& bound);
  // A float's bound that is no wider than this always is.
  double least_typical_magnitude() const;
  // Whether a wrong element is too far off to be a matter of rounding.
  bool is_gross(int64_t at, const Bound& bound) const;

  // The ends of a bound, as elements of the output's type.
  double lowest(const Bound& bound) const { return end_as_element(bound.lo, kDown); }
  double highest(const Bound& bound) const { return end_as_element(bound.hi, kUp); }

  // How a wrong element is wrong, as symptoms.hpp names it.
  std::string_view symptom(int64_t at) const;
  // Such as "is 5 (0x40a00000); expected -2 (0xc0000000), accepted [-2.5, -1.5]".
  std::string describe(int64_t at) const;
  ErrorMap::Point measure(int64_t at, const Bound& bound) const;

 private:
  enum Direction : int8_t { kDown = -1, kUp = 1 };

  bool contract_has_tolerance() const;
  Bound adjusted(int64_t at, const Bound& own) const;
  Bound moved_to_stated_value(int64_t at, const Bound& own) const;
  Bound with_contract_tolerance(Bound bound, double value) const;
  bool accepts_nan(int64_t at, const Bound& bound) const;
  bool accepts_large_integer(int64_t at, const Bound& bound) const;
  double end_as_element(double end, Direction outward) const;
  double typical_magnitude();

  const Tensor& actual_;
  const Expected& expected_;
  const Tensor& truth_;  // a fixture's stated values, or else the oracle's
  const Numerics& numerics_;
  const Stated& stated_;
  DType type_;
  bool is_plain_;
  std::optional<double> typical_magnitude_;
};

}  // namespace warpcheck
