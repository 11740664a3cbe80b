#include "reference/summation.hpp"

namespace warpcheck {

bool sums_exactly(double granule, long double reach) {
  const Precision& precision = arithmetic().sum;
  return reach == 0 ||
         (granule >= precision.underflow && reach * precision.roundoff <= granule && reach <= precision.largest);
}

void Summation::add(const Bound& term) {
  flags_ |= term.flags;
  if (std::isfinite(term.value)) {
    value_ += term.value;
  } else {
    special_value_ += term.value;
  }
  if (!has_finite(term)) {
    is_only_nan_ |= term.flags == Bound::kNaN;
    forced_ |= (term.flags & kAnyInfinity) == kAnyInfinity ? Bound::kNaN : term.flags & kAnyInfinity;
    return;
  }
  if (term.lo == 0 && term.hi == 0) return;
  if (std::isinf(term.lo) || std::isinf(term.hi)) {
    is_unbounded_ = true;
    return;
  }
  ++count_;
  lo_ += term.lo;
  hi_ += term.hi;
  positive_ += std::max(term.hi, 0.0);
  negative_ += std::max(-term.lo, 0.0);
  granule_ = term.lo == term.hi ? std::min(granule_, granule_of(term.lo)) : 0;
}

Bound Summation::total(double roundings_per_addition) const {
  const double value = special_value_ != 0 ? special_value_ : static_cast<double>(value_);
  if (is_only_nan_ || (forced_ & kAnyInfinity) == kAnyInfinity) return exactly(kNaN);
  const Precision& precision = arithmetic().sum;
  long double error = 0;
  if (!sums_exactly(granule_, std::max(positive_, negative_))) {
    // One more rounding than there are additions, for a term that the accumulator cannot hold and for our own.
    const long double roundings = roundings_per_addition * static_cast<long double>(count_);
    error = roundings * (precision.roundoff * (positive_ + negative_) + precision.underflow);
  }
  Bound sum = is_unbounded_ ? Bound{value, -kInfinity, kInfinity, 0}
                            : Bound{value, around(lo_, error).lo, around(hi_, error).hi, 0};
  sum.flags = flags_;
  if (positive_ > 0 && positive_ + error > precision.largest) sum.flags |= Bound::kPositiveInfinity;
  if (negative_ > 0 && negative_ + error > precision.largest) sum.flags |= Bound::kNegativeInfinity;
  if (is_unbounded_) sum.flags |= kAnyInfinity;
  if ((sum.flags & kAnyInfinity) == kAnyInfinity) sum.flags |= Bound::kNaN;
  if (negative_ == 0 && !is_unbounded_) sum.lo = std::max(sum.lo, 0.0);
  if (forced_ == 0) return sum;
  // A term that is surely +Inf leaves +Inf or NaN.
  const uint32_t possible = (forced_ & kAnyInfinity) != 0 ? (forced_ & kAnyInfinity) | Bound::kNaN : kAnySpecial;
  return {value, kInfinity, -kInfinity, sum.flags & possible};
}

}  // namespace warpcheck
