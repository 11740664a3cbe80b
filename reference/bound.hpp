// Interval arithmetic over what an honest kernel may compute. Each operation takes every value that its operands may
// have, and widens the result by the error of that operation in the current Arithmetic. The result still covers the
// unrounded value, so a kernel that fuses or carries more precision is within it too.
//
// An infinite `lo` or `hi` means that the finite results are unbounded; Inf itself is a flag.
#pragma once

#include <cfloat>
#include <cmath>
#include <limits>

#include "reference/arithmetic.hpp"

namespace warpcheck {

using Bound = abi::Interval;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
// The oracle's own float64 steps round too.
inline constexpr double kOwnRoundoff = 0x1p-52;
inline constexpr double kDivisionRoundings = 4;  // 2 ulp
inline constexpr uint32_t kAnyInfinity = Bound::kPositiveInfinity | Bound::kNegativeInfinity;
inline constexpr uint32_t kAnySpecial = kAnyInfinity | Bound::kNaN;

inline uint32_t flag_of(double value) {
  if (std::isfinite(value)) return 0;
  return std::isnan(value) ? Bound::kNaN : value > 0 ? Bound::kPositiveInfinity : Bound::kNegativeInfinity;
}

inline Bound exactly(double value) {
  return std::isfinite(value) ? Bound{value, value, value, 0} : Bound{value, kInfinity, -kInfinity, flag_of(value)};
}

// For a result that is undefined, or that nothing useful can be said of.
inline Bound anything(double value = kNaN) { return {value, -kInfinity, kInfinity, kAnySpecial}; }

inline bool has_finite(const Bound& x) { return x.lo <= x.hi; }
inline bool is_point(const Bound& x) { return x.lo == x.hi && x.flags == 0; }
inline bool is_only_nan(const Bound& x) { return !has_finite(x) && x.flags == Bound::kNaN; }
inline double magnitude(const Bound& x) { return has_finite(x) ? std::max(-x.lo, x.hi) : 0; }

inline Bound also(Bound x, uint32_t flags) {
  x.flags |= flags;
  return x;
}

// Accepts what either does. The true value is a's.
inline Bound hull(const Bound& a, const Bound& b) {
  return {a.value, std::min(a.lo, b.lo), std::max(a.hi, b.hi), a.flags | b.flags};
}

// A number in the source code, which the kernel may have rounded.
Bound constant(double value);
// A float attribute, which a kernel may hold as ONNX's float32 or as the double of the same decimal.
Bound parameter(double value);

// Adds errors, given in units of roundoff and absolutely. The first keeps the sign; both may overflow.
inline Bound with_roundings(Bound x, double roundings, const Precision& precision = arithmetic().step) {
  if (!has_finite(x)) return x;
  const double relative = roundings * precision.roundoff * (1 + 2 * precision.roundoff) + kOwnRoundoff;
  const double absolute = std::max(1.0, roundings / 2) * precision.underflow;
  const double lo = std::min(x.lo, DBL_MAX);
  const double hi = std::max(x.hi, -DBL_MAX);
  // Testing the size first keeps the common case clear of subnormal arithmetic, which is slow.
  const auto error = [&](double end) {
    return std::abs(end) * relative > absolute ? std::abs(end) * relative : absolute;
  };
  // A float64 result of zero may be a tiny one of either sign that the oracle itself lost.
  x.lo = lo >= 0 && !std::signbit(lo) ? std::max(lo - error(lo), 0.0) : lo - error(lo);
  x.hi = hi < 0 ? std::min(hi + error(hi), 0.0) : hi + error(hi);
  if (x.hi > precision.largest) x.flags |= Bound::kPositiveInfinity;
  if (x.lo < -precision.largest) x.flags |= Bound::kNegativeInfinity;
  return x;
}

Bound with_error(Bound x, double absolute);
// The bound around a value known to a higher precision.
Bound around(long double value, long double error);
Bound may_round(const Bound& x, DType type);
// may_round to the layer's 16-bit type, if it has one.
Bound may_store(const Bound& x);

Bound operator-(const Bound& x);
Bound operator+(const Bound& a, const Bound& b);
Bound operator-(const Bound& a, const Bound& b);
Bound operator*(const Bound& a, const Bound& b);
// It may be a multiplication by the reciprocal.
Bound operator/(const Bound& a, const Bound& b);
// Multiplied in any order.
Bound product(const Bound& a, const Bound& b, const Bound& c);
Bound abs(const Bound& x);
// A NaN on either side gives NaN.
Bound max(const Bound& a, const Bound& b);
Bound min(const Bound& a, const Bound& b);

}  // namespace warpcheck
