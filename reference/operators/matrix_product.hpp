#pragma once

#include <span>
#include <vector>

#include "reference/bound.hpp"

namespace warpcheck {

// One element of a matrix product.
struct Dot {
  Bound bound;
  double magnitudes;  // the sum of those of its terms
  double terms;       // that are not zero
  double granule;     // divides every term
};

// The right-hand matrix of a product, ready for many rows. The bound holds for any order of summation, with or
// without FMA, and for the truncating sums of tensor cores.
class RightMatrix {
 public:
  // `values` is [depth, width], row-major.
  RightMatrix(std::vector<double> values, int64_t depth, int64_t width);

  void multiply(std::span<const double> row, std::vector<Dot>& result) const;

 private:
  template <class Real>
  void multiply_finite(std::span<const double> row, std::vector<Dot>& result) const;
  std::vector<std::optional<Bound>> with_specials(std::span<const double> row,
                                                  const std::vector<Dot>& finite_parts) const;
  Bound multiply_with_care(std::span<const double> row, int64_t column) const;

  int64_t depth_;
  int64_t width_;
  std::vector<double> values_;
  std::vector<double> finite_;  // with NaN and Inf set to zero
  std::vector<double> granules_;
  std::vector<double> column_magnitudes_;  // Inf or NaN if the column holds one
  bool is_narrow_;                         // every value is a float32
};

}  // namespace warpcheck
