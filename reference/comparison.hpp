// One output beside what is expected of it, element by element.
#pragma once

#include <fmt/core.h>

#include "core/error_map.hpp"
#include "core/text.hpp"
#include "reference/expected.hpp"

namespace warpcheck {

// An error this many times its bound, and at least this share of the value, is not a matter of rounding.
inline constexpr double kGrossFactor = 16;
inline constexpr double kGrossShare = 1e-3;
inline constexpr int64_t kScaleSamples = 63;
inline constexpr double kScaleOfZeros = kGrossShare;

class Comparison {
 public:
  Comparison(const Tensor& actual, const Expected& expected, const Numerics& numerics, const Stated& stated)
      : actual_(actual),
        expected_(expected),
        truth_(stated.data ? *stated.data : expected.value),
        numerics_(numerics),
        stated_(stated),
        type_(actual.dtype),
        is_plain_(!stated.data && !stated.tolerance && stated.allow_nan && numerics.ulp == 0 &&
                  numerics.absolute == 0 && numerics.relative == 0 && !numerics.flush_subnormals) {}

  // Whether the oracle's bound stands as it is.
  bool is_plain() const { return is_plain_; }

  bool is_identical() const { return expected_.bounds.empty() && is_plain_ && actual_.bytes == truth_.bytes; }

  // What an element may be, besides the true value's own bits.
  Bound allowance(int64_t at) const {
    const Bound own = expected_.bounds.empty() ? Expected::kNoBound : expected_.bounds[at];
    if (is_plain_) return own;
    const double value = truth_.value(at);
    if (stated_.tolerance)
      return widened(exactly(value), *stated_.tolerance + stated_.relative_tolerance * std::abs(value));
    Bound bound = own;
    if (stated_.data && stated_.data->bits(at) != expected_.value.bits(at)) {
      // The oracle's bound moves to the stated value, unless the oracle has nothing finite to say.
      const bool moves = std::isfinite(own.hi - own.lo) && std::isfinite(own.value) && std::isfinite(value);
      bound = moves ? Bound{value, value - (own.value - own.lo), value + (own.hi - own.value), 0} : Expected::kNoBound;
    } else if (stated_.data && std::isinf(own.hi - own.lo) && has_finite(own)) {
      bound = Expected::kNoBound;
    }
    const bool tolerates = numerics_.ulp != 0 || numerics_.absolute != 0 || numerics_.relative != 0;
    if (tolerates) {
      if (!has_finite(bound) && bound.flags == 0) bound = exactly(value);
      const double ulp = is_float(type_) ? ulp_at(type_, std::min(magnitude(bound), info(type_).largest)) : 1;
      bound = widened(bound, numerics_.ulp * ulp + numerics_.absolute +
                                 numerics_.relative * std::min(magnitude(bound), info(DType::Float64).largest));
    }
    if (numerics_.flush_subnormals && is_float(type_)) {
      const Bound both = hull(bound, exactly(value));
      if (both.lo <= smallest_normal(type_) && both.hi >= -smallest_normal(type_)) bound = hull(both, exactly(0));
    }
    return bound;
  }

  bool accepts(int64_t at, const Bound& bound) const {
    const double got = actual_.value(at);
    if (std::isnan(got))
      return stated_.allow_nan &&
             (std::isnan(truth_.value(at)) || (bound.flags & Bound::kNaN) != 0 || overflows_to_nan(bound));
    if (actual_.bits(at) == truth_.bits(at) || (bound.flags & flag_of(got)) != 0) return true;
    if (!has_finite(bound)) return false;
    // Doubles cannot tell large 64-bit integers apart.
    if (!is_float(type_) && std::abs(got) >= 0x1p53 && std::isfinite(bound.hi - bound.lo)) {
      const Integer gap = actual_.integer(at) - truth_.integer(at);
      return static_cast<double>(gap < 0 ? -gap : gap) <=
             std::max((bound.hi - bound.lo) / 2, stated_.tolerance.value_or(numerics_.absolute + numerics_.ulp));
    }
    if (got >= bound.lo && got <= bound.hi && (std::isfinite(got) || !stated_.tolerance)) return true;
    return got >= end_of(bound.lo, -1) && got <= end_of(bound.hi, 1) && (std::isfinite(got) || !stated_.tolerance);
  }

  bool is_judged(const Bound& bound) {
    if (!has_finite(bound) || bound.lo == bound.hi) return true;
    const double width = bound.hi - bound.lo;
    if (width <= std::abs(bound.value) && std::isfinite(width)) return true;
    if (!is_float(type_)) return width <= std::min(scale(), info(type_).largest / 4) && type_ != DType::Bool;
    return width <= scale() || end_of(bound.lo, -1) == end_of(bound.hi, 1);
  }

  bool is_gross(int64_t at, const Bound& bound) const {
    const double value = truth_.value(at);
    const double error = std::abs(actual_.value(at) - value);
    if (!std::isfinite(error) || !is_float(type_)) return true;
    return error > kGrossFactor * (has_finite(bound) ? bound.hi - bound.lo : 0) &&
           error > kGrossShare * std::abs(value);
  }

  std::string symptom(int64_t at) const {
    const double got = actual_.value(at);
    const double value = truth_.value(at);
    if (std::isnan(got)) return "NaN";
    if (std::isnan(value)) return "lost NaN";
    if (std::isinf(got)) return "Inf";
    return got == 0 && value == 0 ? "sign of zero" : "value";
  }

  std::string describe(int64_t at) const {
    const auto spell = [&](uint64_t bits) { return format_with_bits(type_, bits); };
    const auto number = [&](double value) { return format_value(type_, bits_of(type_, value)); };
    const Bound bound = allowance(at);
    const std::string exact = format_value(type_, truth_.bits(at));
    std::vector<std::string> accepted;
    if (has_finite(bound))
      accepted.push_back(fmt::format("[{}, {}]", number(end_of(bound.lo, -1)), number(end_of(bound.hi, 1))));
    if (!has_finite(bound) && std::isfinite(truth_.value(at)))
      accepted.push_back(fmt::format("[{}, {}]", exact, exact));
    const uint32_t flags = bound.flags | flag_of(truth_.value(at));
    if ((flags & Bound::kPositiveInfinity) != 0) accepted.emplace_back("Infinity");
    if ((flags & Bound::kNegativeInfinity) != 0) accepted.emplace_back("-Infinity");
    if ((flags & Bound::kNaN) != 0)
      accepted.emplace_back(stated_.allow_nan ? "any NaN" : "no NaN, since allowNaN is false");
    return fmt::format("is {}; expected {}, accepted {}", spell(actual_.bits(at)), spell(truth_.bits(at)),
                       join(accepted, " or "));
  }

  ErrorMap::Point measure(int64_t at, const Bound& bound) const {
    const bool is_wrong = !accepts(at, bound);
    const double value = truth_.value(at);
    const double error = actual_.value(at) - value;
    if (!std::isfinite(error)) return {0, is_wrong ? kInfinity : 0, is_wrong};
    const double end = !has_finite(bound) ? value : error < 0 ? end_of(bound.lo, -1) : end_of(bound.hi, 1);
    return {std::abs(end - value), std::abs(error), is_wrong};
  }

  // An end of a bound as an element: the kernel's last step rounds to nearest. A stated tolerance is taken as it is.
  double end_of(double end, int outward) const {
    if (!is_float(type_)) return outward > 0 ? std::floor(end) : std::ceil(end);
    const double rounded =
        round_to(type_, has_infinity(type_) ? end : std::clamp(end, -info(type_).largest, info(type_).largest));
    return stated_.tolerance && (rounded - end) * outward > 0
               ? value_of(type_, step_float(type_, bits_of(type_, rounded), -outward))
               : rounded;
  }

 private:
  static Bound widened(Bound bound, double by) {
    if (has_finite(bound)) bound.lo -= by, bound.hi += by;
    return bound;
  }

  bool overflows_to_nan(const Bound& bound) const {
    return type_ == DType::Float8E4M3 && !stated_.tolerance && std::isnan(round_to(type_, magnitude(bound)));
  }

  // The median magnitude of the output. One of only zeros, as a shrunk case often has, is measured against 1.
  double scale() {
    if (scale_) return *scale_;
    std::vector<double> samples;
    const int64_t count = truth_.size();
    for (int64_t i = 0, taken = std::min(count, kScaleSamples); i < taken; ++i) {
      const double value = std::abs(truth_.value(i * count / taken));
      if (value > 0 && std::isfinite(value)) samples.push_back(value);
    }
    std::ranges::sort(samples);
    constexpr double kRoomAboveSubnormals = 0x1p12;
    const double floor = is_float(type_) ? std::min(smallest_normal(type_) * kRoomAboveSubnormals, 0x1p-6) : 2;
    scale_ = std::max({samples.empty() ? kScaleOfZeros : samples[samples.size() / 2], floor, expected_.least_scale});
    return *scale_;
  }

  const Tensor& actual_;
  const Expected& expected_;
  const Tensor& truth_;
  const Numerics& numerics_;
  const Stated& stated_;
  DType type_;
  bool is_plain_;
  std::optional<double> scale_;
};

}  // namespace warpcheck
