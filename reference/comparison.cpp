#include "reference/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "core/text.hpp"
#include "reference/symptoms.hpp"

namespace warpcheck {
namespace {

// These are chosen, not derived. They decide what counts as gross or as judged, and never what is accepted.

// An error this many times its bound's width, and this share of the value, is not a matter of rounding.
constexpr double kGrossFactor = 16;
constexpr double kGrossShare = 1e-3;
// An integer's bound judges nothing once it is wider than this share of the type's largest value.
constexpr double kWidestIntegerShare = 0.25;
// How many elements give an output's median magnitude.
constexpr int64_t kMagnitudeSamples = 63;
// An output of only zeros, as a shrunk case often has, is measured against a gross error in 1.
constexpr double kMagnitudeOfZeros = kGrossShare;

// An output's typical magnitude is never taken as less, so that a bound of a few underflows, or of one integer either
// way, still judges.
double least_magnitude_of(DType type) {
  constexpr double kOneEitherWay = 2;
  constexpr double kRoomAboveSubnormals = 0x1p12;
  constexpr double kMostForNarrowTypes = 0x1p-6;
  if (!is_float(type)) return kOneEitherWay;
  return std::min(smallest_normal(type) * kRoomAboveSubnormals, kMostForNarrowTypes);
}

// Among a sample of the elements, leaving out zeros, NaNs and Infs.
double median_magnitude(const Tensor& tensor) {
  const int64_t count = tensor.size();
  const int64_t taken = std::min(count, kMagnitudeSamples);
  std::vector<double> samples;
  for (int64_t i = 0; i < taken; ++i) {
    const double size = std::abs(tensor.value(i * count / taken));
    if (size > 0 && std::isfinite(size)) samples.push_back(size);
  }
  if (samples.empty()) return kMagnitudeOfZeros;
  const auto middle = samples.begin() + std::ssize(samples) / 2;
  std::ranges::nth_element(samples, middle);
  return *middle;
}

// For tensors of a float type whose elements are of this word's size.
template <class Word>
bool differ_only_in_nans(const Tensor& one, const Tensor& other) {
  for (size_t byte = 0; byte < one.bytes.size(); byte += sizeof(Word)) {
    Word bits = 0;
    Word other_bits = 0;
    std::memcpy(&bits, &one.bytes[byte], sizeof(Word));
    std::memcpy(&other_bits, &other.bytes[byte], sizeof(Word));
    if (bits == other_bits) continue;
    if (!std::isnan(value_of(one.dtype, bits)) || !std::isnan(value_of(one.dtype, other_bits))) return false;
  }
  return true;
}

// Unlike with_error, this never lets the result overflow.
Bound widened(Bound bound, double tolerance) {
  if (!has_finite(bound)) return bound;
  bound.lo -= tolerance;
  bound.hi += tolerance;
  return bound;
}

}  // namespace

Comparison::Comparison(const Tensor& actual, const Expected& expected, const Numerics& numerics, const Stated& stated)
    : actual_(actual),
      expected_(expected),
      truth_(stated.data ? *stated.data : expected.value),
      numerics_(numerics),
      stated_(stated),
      type_(actual.dtype),
      is_plain_(!stated.data && !stated.tolerance && stated.allow_nan && !contract_has_tolerance() &&
                !numerics.flush_subnormals) {}

bool Comparison::is_identical() const {
  if (!expected_.bounds.empty() || !is_plain_) return false;
  if (actual_.bytes == truth_.bytes) return true;
  if (!is_float(type_) || truth_.dtype != type_ || actual_.bytes.size() != truth_.bytes.size()) return false;
  switch (bytes_of(type_)) {
    case 1: return differ_only_in_nans<uint8_t>(actual_, truth_);
    case 2: return differ_only_in_nans<uint16_t>(actual_, truth_);
    case 4: return differ_only_in_nans<uint32_t>(actual_, truth_);
    default: return differ_only_in_nans<uint64_t>(actual_, truth_);
  }
}

bool Comparison::contract_has_tolerance() const {
  return numerics_.ulp != 0 || numerics_.absolute != 0 || numerics_.relative != 0;
}

// The oracle's own bound, after what the fixture states and what the contract tolerates.
Bound Comparison::adjusted(int64_t at, const Bound& own) const {
  const double value = truth_.value(at);
  if (stated_.tolerance)
    return widened(exactly(value), *stated_.tolerance + stated_.relative_tolerance * std::abs(value));
  Bound bound = stated_.data ? moved_to_stated_value(at, own) : own;
  if (contract_has_tolerance()) bound = with_contract_tolerance(bound, value);
  if (numerics_.flush_subnormals && is_float(type_)) {
    const Bound both = hull(bound, exactly(value));
    const bool may_be_subnormal = both.lo <= smallest_normal(type_) && both.hi >= -smallest_normal(type_);
    if (may_be_subnormal) return hull(both, exactly(0));
  }
  return bound;
}

// Where the oracle has nothing finite to say, only the stated value itself is accepted.
Bound Comparison::moved_to_stated_value(int64_t at, const Bound& own) const {
  const double width = own.hi - own.lo;
  if (truth_.bits(at) == expected_.value.bits(at))
    return has_finite(own) && std::isinf(width) ? Expected::kNoBound : own;
  const double value = truth_.value(at);
  if (!std::isfinite(width) || !std::isfinite(own.value) || !std::isfinite(value)) return Expected::kNoBound;
  return interval(value, value - (own.value - own.lo), value + (own.hi - own.value));
}

Bound Comparison::with_contract_tolerance(Bound bound, double value) const {
  if (is_empty(bound)) bound = exactly(value);
  const double size = std::min(magnitude(bound), info(DType::Float64).largest);
  const double ulp = is_float(type_) ? ulp_at(type_, std::min(size, info(type_).largest)) : 1;
  return widened(bound, numerics_.ulp * ulp + numerics_.absolute + numerics_.relative * size);
}

bool Comparison::accepts(int64_t at, const Bound& bound) const {
  const double got = actual_.value(at);
  if (std::isnan(got)) return accepts_nan(at, bound);
  if (actual_.bits(at) == truth_.bits(at) || (bound.flags & flag_of(got)) != 0) return true;
  if (!has_finite(bound)) return false;
  if (!is_float(type_) && std::abs(got) >= kFirstInexactInteger && std::isfinite(bound.hi - bound.lo))
    return accepts_large_integer(at, bound);
  if (stated_.tolerance && std::isinf(got)) return false;
  if (got >= bound.lo && got <= bound.hi) return true;
  return got >= lowest(bound) && got <= highest(bound);
}

bool Comparison::accepts_nan(int64_t at, const Bound& bound) const {
  if (!stated_.allow_nan) return false;
  if (std::isnan(truth_.value(at)) || (bound.flags & Bound::kNaN) != 0) return true;
  // This type has no Inf, so it overflows to NaN.
  return type_ == DType::Float8E4M3 && !stated_.tolerance && std::isnan(round_to(type_, magnitude(bound)));
}

// A bound's ends are doubles, which cannot tell large 64-bit integers apart. So the distance is taken in integers.
bool Comparison::accepts_large_integer(int64_t at, const Bound& bound) const {
  const Integer gap = actual_.integer(at) - truth_.integer(at);
  const auto distance = static_cast<double>(std::max(gap, -gap));
  const double tolerance = stated_.tolerance.value_or(numerics_.absolute + numerics_.ulp);
  return distance <= std::max((bound.hi - bound.lo) / 2, tolerance);
}

bool Comparison::is_judged(const Bound& bound) {
  if (!has_finite(bound) || bound.lo == bound.hi) return true;
  const double width = bound.hi - bound.lo;
  if (width <= std::abs(bound.value) && std::isfinite(width)) return true;
  if (is_float(type_)) return width <= typical_magnitude() || lowest(bound) == highest(bound);
  return type_ != DType::Bool && width <= std::min(typical_magnitude(), info(type_).largest * kWidestIntegerShare);
}

bool Comparison::is_gross(int64_t at, const Bound& bound) const {
  const double value = truth_.value(at);
  const double error = std::abs(actual_.value(at) - value);
  if (!std::isfinite(error) || !is_float(type_)) return true;
  const double width = has_finite(bound) ? bound.hi - bound.lo : 0;
  return error > kGrossFactor * width && error > kGrossShare * std::abs(value);
}

std::string_view Comparison::symptom(int64_t at) const {
  const double got = actual_.value(at);
  const double value = truth_.value(at);
  if (std::isnan(got)) return symptom::kNaN;
  if (std::isnan(value)) return symptom::kLostNaN;
  if (std::isinf(got)) return symptom::kInfinity;
  return got == 0 && value == 0 ? symptom::kSignOfZero : symptom::kValue;
}

std::string Comparison::describe(int64_t at) const {
  const auto number = [&](double value) { return format_value(type_, bits_of(type_, value)); };
  const Bound bound = allowance(at);
  std::vector<std::string> accepted;
  if (has_finite(bound)) {
    accepted.push_back(fmt::format("[{}, {}]", number(lowest(bound)), number(highest(bound))));
  } else if (std::isfinite(truth_.value(at))) {
    accepted.push_back(fmt::format("[{0}, {0}]", format_value(type_, truth_.bits(at))));
  }
  const uint32_t flags = bound.flags | flag_of(truth_.value(at));
  if ((flags & Bound::kPositiveInfinity) != 0) accepted.emplace_back("Infinity");
  if ((flags & Bound::kNegativeInfinity) != 0) accepted.emplace_back("-Infinity");
  if ((flags & Bound::kNaN) != 0)
    accepted.emplace_back(stated_.allow_nan ? "any NaN" : "no NaN, since allowNaN is false");
  return fmt::format("is {}; expected {}, accepted {}", format_with_bits(type_, actual_.bits(at)),
                     format_with_bits(type_, truth_.bits(at)), join(accepted, " or "));
}

ErrorMap::Point Comparison::measure(int64_t at, const Bound& bound) const {
  const bool is_wrong = !accepts(at, bound);
  const double value = truth_.value(at);
  const double error = actual_.value(at) - value;
  if (!std::isfinite(error)) return {.allowed = 0, .error = is_wrong ? kInfinity : 0, .is_wrong = is_wrong};
  double end = value;
  if (has_finite(bound)) end = error < 0 ? lowest(bound) : highest(bound);
  return {.allowed = std::abs(end - value), .error = std::abs(error), .is_wrong = is_wrong};
}

// The kernel's last step rounds to nearest, which may leave the bound. A stated tolerance allows no such step.
double Comparison::end_as_element(double end, Direction outward) const {
  if (!is_float(type_)) return outward == kUp ? std::floor(end) : std::ceil(end);
  const double largest = info(type_).largest;
  const double rounded = round_to(type_, has_infinity(type_) ? end : std::clamp(end, -largest, largest));
  const bool went_outward = outward == kUp ? rounded > end : rounded < end;
  if (!stated_.tolerance || !went_outward) return rounded;
  return value_of(type_, step_float(type_, bits_of(type_, rounded), -outward));
}

double Comparison::least_typical_magnitude() const {
  return std::max(least_magnitude_of(type_), expected_.least_scale);
}

double Comparison::typical_magnitude() {
  if (!typical_magnitude_) typical_magnitude_ = std::max(median_magnitude(truth_), least_typical_magnitude());
  return *typical_magnitude_;
}

}  // namespace warpcheck
