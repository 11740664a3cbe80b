#include "reference/comparator.hpp"

#include <fmt/core.h>

#include "reference/comparison.hpp"

namespace warpcheck {
std::string format_element(const std::string& name, const Shape& shape, int64_t position) {
  return shape.empty() ? name : name + format_shape(unravel(position, shape));
}

std::vector<Accepted> accepted_values(const Expected& expected, const Numerics& numerics, const Stated& stated) {
  const DType type = expected.value.dtype;
  const Tensor& truth = stated.data ? *stated.data : expected.value;
  // Whether a special value is accepted is asked of a tensor that holds it.
  Tensor trial = Tensor::zeros(type, truth.shape);
  const Comparison comparison(trial, expected, numerics, stated);
  std::vector<Accepted> all(truth.size());
  for (int64_t at = 0; at < std::ssize(all); ++at) {
    const Bound bound = comparison.allowance(at);
    const auto accepts = [&](uint64_t bits) {
      trial.set_bits(at, bits);
      return comparison.accepts(at, bound);
    };
    Accepted& element = all[at];
    if (accepts(truth.bits(at))) element.exact.push_back(truth.bits(at));
    if (has_finite(bound)) {
      element.lo = bits_of(type, comparison.end_of(bound.lo, -1));
      element.hi = bits_of(type, comparison.end_of(bound.hi, 1));
      element.has_range = accepts(element.lo) || accepts(element.hi) || std::isinf(bound.hi - bound.lo);
    }
    element.any_nan = is_float(type) && accepts(bits_of(type, kNaN));
    for (const double infinity : {kInfinity, -kInfinity}) {
      const uint64_t bits = bits_of(type, infinity);
      if (has_infinity(type) && bits != truth.bits(at) && accepts(bits)) element.exact.push_back(bits);
    }
  }
  return all;
}

void compare(const std::string& name, const Tensor& actual, const Expected& expected, const Numerics& numerics,
             const Stated& stated, Outcome& outcome) {
  Comparison comparison(actual, expected, numerics, stated);
  const int64_t count = actual.size();
  outcome.elements += count;
  if (!expected.cause.empty()) outcome.reason = expected.cause;
  if (comparison.is_identical()) {
    outcome.elements_judged += count;
    return;
  }
  int64_t first = -1;
  int64_t wrong = 0;
  bool gross = false;
  const auto note_closeness = [&](double got, const Bound& bound) {
    const double twice_error = 2 * std::abs(got - bound.value);
    if (twice_error > outcome.closeness * (bound.hi - bound.lo) && bound.hi > bound.lo)
      outcome.closeness = std::min(twice_error / (bound.hi - bound.lo), 1.0);
  };
  const bool has_plain_bounds = comparison.is_plain() && is_float(actual.dtype) && !expected.bounds.empty();
  for (int64_t at = 0; at < count; ++at) {
    // Nearly every element is a number inside a narrow bound.
    if (has_plain_bounds) {
      const Bound& own = expected.bounds[at];
      const double got = actual.value(at);
      if (got >= own.lo && got <= own.hi && own.hi - own.lo < std::abs(own.value)) {
        ++outcome.elements_judged;
        note_closeness(got, own);
        continue;
      }
    }
    const Bound bound = comparison.allowance(at);
    if (!comparison.accepts(at, bound)) {
      // The finding names a gross error before a marginal one, and the shrinker cuts around what it names.
      const bool is_first_gross = !gross && comparison.is_gross(at, bound);
      if (wrong++ == 0 || is_first_gross) first = at;
      gross |= is_first_gross;
      ++outcome.elements_judged;
    } else if (comparison.is_judged(bound)) {
      ++outcome.elements_judged;
      note_closeness(actual.value(at), bound);
    }
  }
  if (wrong == 0 || outcome.verdict == Verdict::Fail) return;
  outcome.verdict = Verdict::Fail;
  outcome.finding = {FindingKind::Mismatch,
                     fmt::format("{} {}. {} of {} differ.", format_element(name, actual.shape, first),
                                 comparison.describe(first), wrong, count),
                     "",
                     0,
                     name + ' ' + comparison.symptom(first),
                     -1,
                     first,
                     gross};
}

}  // namespace warpcheck
