#include "reference/functions.hpp"

#include <cfloat>
#include <numbers>

namespace warpcheck {
namespace {

// One ulp is at most two roundings.
double roundings_for(double single_ulps, double double_ulps) {
  return 2 * (arithmetic().is_double() ? double_ulps : single_ulps);
}

bool is_fast() { return arithmetic().fast_math && !arithmetic().is_double(); }

template <class Function>
double evaluate(Function function, double x) {
  return arithmetic().is_double() ? static_cast<double>(function(static_cast<long double>(x))) : function(x);
}

// For a function that is monotonic on [from, Inf], and NaN below that.
template <class Function>
Bound monotonic(const Bound& x, double from, double roundings, Function function) {
  Bound result{evaluate(function, x.value), kInfinity, -kInfinity, x.flags & Bound::kNaN};
  if (has_finite(x) && x.lo < from) result.flags |= Bound::kNaN;
  if (has_finite(x) && x.hi >= from) {
    const double start = std::max(x.lo, from);
    const double first = start == x.value ? result.value : evaluate(function, start);
    const double last = x.hi == start ? first : evaluate(function, x.hi);
    const bool is_pole = x.hi == from && std::isinf(first);
    result.flags |= flag_of(first) | flag_of(last);
    if (!is_pole) {
      result.lo = std::min(first, last);
      result.hi = std::max(first, last);
      result = with_roundings(result, roundings);
    }
  }
  if ((x.flags & Bound::kPositiveInfinity) != 0) result = hull(result, exactly(function(kInfinity)));
  if ((x.flags & Bound::kNegativeInfinity) != 0) result = hull(result, exactly(function(-kInfinity)));
  return result;
}

// tanh and erf. Past `flat`, the true value is so near 1 that any implementation gives exactly that.
template <class Function>
Bound saturating(const Bound& x, double roundings, double flat, Function function) {
  Bound result = monotonic(x, -kInfinity, roundings, function);
  if (!has_finite(x) || is_fast()) return result;
  if (x.lo > flat && (x.flags & Bound::kNegativeInfinity) == 0)
    result.lo = std::min(function(x.lo), 1.0), result.hi = 1;
  if (x.hi < -flat && (x.flags & Bound::kPositiveInfinity) == 0)
    result.hi = std::max(function(x.hi), -1.0), result.lo = -1;
  return result;
}

// sin and cos, whose slope is at most 1.
template <class Function>
Bound periodic(const Bound& x, Function function) {
  Bound result{evaluate(function, x.value), kInfinity, -kInfinity, x.flags != 0 ? Bound::kNaN : 0U};
  if (!has_finite(x)) return result;
  const double spread = x.hi - x.lo;
  if (spread < 2) {
    result.lo = result.hi = x.lo == x.value ? result.value : evaluate(function, x.lo);
    result = with_error(with_roundings(result, roundings_for(2, 2)),
                        spread + (is_fast() ? 0x1p-20 + magnitude(x) * 0x1p-22 : 0));
  }
  const double limit = 1 + 4 * arithmetic().step.roundoff;
  result.lo = spread < 2 ? std::max(result.lo, -limit) : -limit;
  result.hi = spread < 2 ? std::min(result.hi, limit) : limit;
  return result;
}

double true_pow(double base, double exponent) {
  return evaluate([&](auto x) { return std::pow(x, static_cast<decltype(x)>(exponent)); }, base);
}

}  // namespace

double exp_roundings(double x) { return roundings_for(2 + (is_fast() ? 1.173 * std::min(std::abs(x), 200.0) : 0), 1); }

Bound sqrt(const Bound& x) {
  return monotonic(x, 0, is_fast() ? 4 : 1, [](auto v) { return std::sqrt(v); });
}

// Its error also covers 1 / sqrt(x).
Bound rsqrt(const Bound& x) {
  const Bound result =
      monotonic(x, 0, roundings_for(is_fast() ? 4 : 2.5, 2), [](auto v) { return 1 / std::sqrt(v + 0); });
  return x.lo <= 0 && x.hi >= 0 ? also(result, kAnyInfinity) : result;
}

Bound exp(const Bound& x) {
  return monotonic(x, -kInfinity, exp_roundings(magnitude(x)), [](auto v) { return std::exp(v); });
}

Bound expm1(const Bound& x) {
  return monotonic(x, -kInfinity, roundings_for(1, 1), [](auto v) { return std::expm1(v); });
}

Bound log(const Bound& x) {
  const Bound result = monotonic(x, 0, roundings_for(is_fast() ? 3 : 1, 1), [](auto v) { return std::log(v); });
  return is_fast() ? with_error(result, 0x1p-21) : result;
}

Bound log1p(const Bound& x) {
  return monotonic(x, -1, roundings_for(1, 1), [](auto v) { return std::log1p(v); });
}

Bound sin(const Bound& x) {
  return periodic(x, [](auto v) { return std::sin(v); });
}

Bound cos(const Bound& x) {
  return periodic(x, [](auto v) { return std::cos(v); });
}

Bound tanh(const Bound& x) {
  const double roundings = is_fast() ? std::max(0x1p-11 / arithmetic().step.roundoff, 4.0) : roundings_for(2, 1);
  return saturating(x, roundings, arithmetic().is_double() ? 21 : 11, [](auto v) { return std::tanh(v); });
}

Bound erf(const Bound& x) {
  return saturating(x, roundings_for(2, 2), arithmetic().is_double() ? 6.5 : 4.5, [](auto v) { return std::erf(v); });
}

Bound pow(const Bound& base, const Bound& exponent) {
  const double value = true_pow(base.value, exponent.value);
  const auto is_single = [](const Bound& x) { return is_point(x) || (!has_finite(x) && std::has_single_bit(x.flags)); };
  Bound result = {value, value, value, 0};
  if (is_single(base) && is_single(exponent)) {
    const bool is_special =
        std::isnan(value) || (std::isinf(value) && (base.value == 0 || !is_point(base) || !is_point(exponent)));
    if (is_special) result = exactly(value);
  } else if (base.flags != 0 || exponent.flags != 0 || (base.lo <= 0 && !is_point(exponent))) {
    return anything(value);
  } else {
    // With a fixed exponent it is monotonic on each side of zero; with a positive base, in each operand.
    const bool spans_zero = base.lo <= 0 && base.hi >= 0;
    for (const double x : {base.lo, base.hi, spans_zero ? 0.0 : base.lo, spans_zero ? -0.0 : base.lo}) {
      for (const double y : {exponent.lo, exponent.hi}) {
        const double corner = true_pow(x, y);
        if (std::isnan(corner)) return anything(value);
        result = hull(result, {corner, corner, corner, 0});
      }
    }
  }
  if (!is_fast()) return with_roundings(result, roundings_for(4, 2));
  // __powf is exp2(y * log2(x)), which has none of pow's special cases.
  if (!(base.lo > 0) || base.flags != 0 || exponent.flags != 0) return anything(value);
  const double log_error =
      magnitude(exponent) * (0x1p-21 + 0x1p-21 * std::max(std::abs(std::log(base.lo)), std::abs(std::log(base.hi))));
  return log_error > 1 ? anything(value)
                       : with_roundings(result, 8 + std::expm1(log_error) / arithmetic().step.roundoff);
}

namespace {

// The steps of the formula below for one float32, without the general cases of each, which take most of the time.
[[gnu::flatten]] Bound sigmoid_of_point(double x) {
  constexpr double kFarthest = 700;  // the exponential stays a normal double, and is far outside float32's range
  const Arithmetic& rules = arithmetic();
  const double power = std::exp(std::clamp(-x, -kFarthest, kFarthest));
  const Bound powers = with_roundings({power, power, power, 0}, exp_roundings(x));
  Bound sum{1 + power, 1 + powers.lo, 1 + powers.hi, powers.flags};
  if (sum.hi != 1) sum = with_roundings(sum, 1);
  Bound result = with_roundings({1 / sum.value, 1 / sum.hi, 1 / sum.lo, 0}, kDivisionRoundings);
  const bool is_subnormal = sum.hi > 1 / smallest_normal(DType::Float32);
  if (is_subnormal && !rules.flushes) result = with_roundings(result, kDivisionRoundings);
  if (sum.flags != 0 || (is_subnormal && rules.flushes)) result.lo = 0;
  return result;
}

}  // namespace

Bound sigmoid(const Bound& x) {
  if (is_point(x) && x.lo == x.value && arithmetic().step.type == DType::Float32) return sigmoid_of_point(x.lo);
  Bound result = exactly(1) / (exactly(1) + exp(-x));
  // Where the exponential overflows a double, the true value is far below every narrower type's range.
  if (!arithmetic().is_double()) return result;
  result.value =
      evaluate([](auto v) { return v < 0 ? std::exp(v) / (1 + std::exp(v)) : 1 / (1 + std::exp(-v)); }, x.value);
  return result;
}

}  // namespace warpcheck
