// LayerNormalization and RMSNormalization.
#include "reference/operators/norm.hpp"

#include <utility>

#include "reference/functions.hpp"
#include "reference/operators/families.hpp"
#include "reference/summation.hpp"

namespace warpcheck {
namespace {

constexpr int64_t kCostOfAnElement = 16;

Slot full_size(const Case& c, size_t input) {
  return c.has_input(input) ? Slot(broadcast_to(c.input(input), c.input(0).shape)) : std::nullopt;
}

// A 16-bit kernel may round the normalised value before it applies the scale.
Bound scaled(const Bound& centred, const Bound& inverse, const Slot& scale, int64_t at) {
  const Bound factor = exactly(scale ? scale->value(at) : 1);
  const Bound any_order = product(centred, inverse, factor);
  return arithmetic().storage ? hull(any_order, may_store(centred * inverse) * factor) : any_order;
}

void layer_norm(const Case& c, std::span<Expected> expected) {
  const Lines rows = normalized_rows(c);
  const Slot scale = full_size(c, 1);
  const Slot bias = full_size(c, 2);
  const Bound epsilon = parameter(c.real("epsilon"));
  for (size_t i = 0; i < expected.size(); ++i) {
    if (c.has_output(i)) expected[i].make_room_for_bounds();
  }
  parallel_for(rows.count(), c.input(0).size() * kCostOfAnElement, [&](int64_t first, int64_t last) {
    std::vector<double> x;
    for (int64_t row = first; row < last; ++row) {
      rows.read(c.input(0), row, x);
      const Moments moments(x);
      const Bound inverse = rsqrt(moments.variance + epsilon);
      if (c.has_output(1)) expected[1].set(row, moments.mean);
      if (c.has_output(2)) expected[2].set(row, inverse);
      for (int64_t i = 0, at = row * rows.length; i < rows.length; ++i, ++at) {
        Bound y = scaled(exactly(x[i]) - moments.mean, inverse, scale, at);
        // Some kernels compute x a + (bias - mean a), whose terms overflow sooner.
        const double term = std::max(std::abs(x[i]), magnitude(moments.mean)) * magnitude(inverse) *
                            (scale ? std::abs(scale->value(at)) : 1);
        if (2 * term > arithmetic().step.largest) y.flags |= kAnySpecial;
        expected[0].set(at, bias ? with_roundings(may_store(y) + exactly(bias->value(at)), 1) : y);
      }
    }
  });
}

void rms_norm(const Case& c, std::span<Expected> expected) {
  const Lines rows = normalized_rows(c);
  const Slot scale = full_size(c, 1);
  const Bound epsilon = parameter(c.real("epsilon"));
  expected[0].make_room_for_bounds();
  parallel_for(rows.count(), c.input(0).size() * kCostOfAnElement, [&](int64_t first, int64_t last) {
    std::vector<double> x;
    for (int64_t row = first; row < last; ++row) {
      rows.read(c.input(0), row, x);
      Summation squares;
      for (const double value : x) squares.add(exactly(value) * exactly(value));
      const Bound inverse =
          with_roundings(rsqrt(abs(squares.total()) / constant(static_cast<double>(rows.length)) + epsilon), 1);
      for (int64_t i = 0, at = row * rows.length; i < rows.length; ++i, ++at)
        expected[0].set(at, scaled(exactly(x[i]), inverse, scale, at));
    }
  });
}

Operator norm(Operator op) {
  op.attributes = {axis_attribute(-1), epsilon_attribute(), ignored_attribute("stash_type")};
  op.min_rank = 1;
  op.draw_shapes = [](ShapeSource& source) {
    const Shape x = source.shape();
    return Shapes{x, normalized_shape(source.draft, x), normalized_shape(source.draft, x)};
  };
  op.infer = [](const Case& c) -> std::optional<Shapes> {
    const Shape& x = c.input(0).shape;
    const std::optional<Shape> statistic = statistic_shape(c);
    const bool fits =
        std::ranges::all_of(c.inputs, [&](const Slot& input) { return !input || broadcast(x, input->shape) == x; });
    return statistic && fits ? std::optional(Shapes{x, *statistic, *statistic}) : std::nullopt;
  };
  return op;
}

}  // namespace

// The computed mean is off by at most `slip`. Two passes then add slip^2 to the variance, and Welford's running mean
// adds about 2 sigma slip. E[x^2] - E[x]^2 errs by u mean^2, which is far more where the mean dwarfs the spread.
Moments::Moments(const std::vector<double>& row) : mean(anything()), variance(anything()) {
  const auto count = static_cast<long double>(row.size());
  double special = 0;
  for (const double x : row) special += std::isfinite(x) ? 0 : x;
  if (special != 0) {
    mean = also(exactly(special), Bound::kNaN);
    // Welford's method can leave Inf where two passes leave NaN.
    variance = also(exactly(kNaN),
                    std::ranges::any_of(row, [](double x) { return std::isnan(x); }) ? 0U : Bound::kPositiveInfinity);
  }
  if (special != 0 || row.empty()) return;

  long double sum = 0;
  long double magnitudes = 0;
  long double largest = 0;
  for (const double x : row) {
    sum += x;
    magnitudes += std::abs(x);
    largest = std::max<long double>(largest, std::abs(x));
  }
  long double squares = 0;
  for (const double x : row) squares += (x - sum / count) * (x - sum / count);
  const Precision& precision = arithmetic().step;
  const long double u = precision.roundoff;
  const long double slip = (count + 4) * (u * magnitudes / count + precision.underflow) + 8 * u * largest;
  const long double spread = squares / count;
  mean = 2 * magnitudes > precision.largest ? anything(static_cast<double>(sum / count)) : around(sum / count, slip);
  variance =
      around(spread, (count + 8) * (u * spread + precision.underflow) + 2 * std::sqrt(spread) * slip + slip * slip);
  variance.lo = std::max(variance.lo, 0.0);
  if (4 * (squares + count * largest * largest) > precision.largest) variance = anything(variance.value);
}

Lines normalized_rows(const Case& test_case) {
  const Tensor& x = test_case.input(0);
  return {x.shape, *normalize_axis(test_case.integer("axis"), x.rank()), x.rank()};
}

std::optional<Shape> statistic_shape(const Case& test_case) {
  Shape shape = test_case.input(0).shape;
  const std::optional<int64_t> axis = normalize_axis(test_case.integer("axis"), std::ssize(shape));
  if (!axis) return std::nullopt;
  std::fill(shape.begin() + *axis, shape.end(), 1);
  return shape;
}

Shape normalized_shape(const Case& draft, const Shape& shape) {
  return {shape.begin() + normalize_axis(draft.integer("axis"), std::ssize(shape)).value_or(0), shape.end()};
}

Port statistic_port(std::string name) { return {std::move(name), kFloats, -1, false, false, true}; }

AttributeSpec epsilon_attribute() { return real_attribute("epsilon", {1e-5, 1e-6, 1e-12, 0.1}); }

void add_norms(std::vector<Operator>& list) {
  list.push_back(norm(
      {"LayerNormalization",
       {{"X", kFloats}, Port{"Scale", kFloats}.optional(), Port{"B", kFloats}.optional()},
       {{"Y", kFloats}, statistic_port("Mean").optional(), statistic_port("InvStdDev").optional()},
       {},
       "that of two passes or of Welford's method, in any order; not that of `E[x^2] - E[x]^2`",
       "A row with a NaN or Inf is all NaN. One whose squares may overflow is not judged. Without a scale, ones."}));
  list.back().evaluate = layer_norm;
  list.push_back(norm({"RMSNormalization",
                       {{"X", kFloats}, Port{"scale", kFloats}.optional()},
                       {{"Y", kFloats}},
                       {},
                       "that of `x rsqrt(mean(x^2) + epsilon) scale`, summed and multiplied in any order",
                       "What overflowing or underflowing squares leave is accepted. Without a scale, ones."}));
  list.back().evaluate = rms_norm;
}

}  // namespace warpcheck
