// LayerNormGrad and InvertibleLayerNormGrad, as in ONNX Runtime's training operators. With n the normalised input
// and g = Y_grad scale:
//
//   X_grad = inv_std_dev (g - mean(g) - n mean(g n)),  scale_grad = sum(Y_grad n),  bias_grad = sum(Y_grad)
//
// The first gets n from X and its saved mean. The second saves memory by getting it back from Y: (Y - bias) / scale.
#include "reference/operators/elementwise.hpp"
#include "reference/operators/families.hpp"
#include "reference/operators/norm.hpp"
#include "reference/summation.hpp"

namespace warpcheck {
namespace {

enum Input : size_t { kGradient, kActivation, kScale, kMeanOrBias, kInverse };

// Kernels regroup these products freely, so each gets spare roundings.
constexpr double kSpareRoundings = 6;

double largest_in(const std::vector<double>& values) {
  double largest = 1;
  for (const double value : values) largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  return largest;
}

Bound spare(const Bound& x) { return magnitude(x) == 0 ? x : with_roundings(x, kSpareRoundings); }

// Regrouping also changes which of NaN and Inf comes out, and where an overflow or an underflow strikes.
Bound regrouped(const Bound& x, double reach) {
  if (reach > arithmetic().step.largest) return anything(x.value);
  return also(with_error(x, reach * arithmetic().step.underflow), x.flags != 0 ? kAnySpecial : 0U);
}

template <bool Invertible>
Bound normalized(const Case& c, const Lines& rows, int64_t row, int64_t column) {
  const Bound activation = exactly(c.input(kActivation).value(row * rows.length + column));
  if (Invertible)
    return may_store(may_store(activation - exactly(c.input(kMeanOrBias).value(column))) /
                     exactly(c.input(kScale).value(column)));
  const double mean = c.input(kMeanOrBias).value(row);
  // A kernel may distribute over x - mean, or compute the mean again.
  const double slip =
      static_cast<double>(rows.length + 4) * arithmetic().step.roundoff * (magnitude(activation) + std::abs(mean));
  return may_store(with_error(activation - exactly(mean), std::isfinite(slip) ? slip : 0) *
                   exactly(c.input(kInverse).value(row)));
}

template <bool Invertible>
void evaluate_gradient(const Case& c, std::span<Expected> expected) {
  const Lines rows = normalized_rows(c);
  const std::vector<double> scale = c.input(kScale).values();
  const Bound count = constant(static_cast<double>(rows.length));
  std::vector<Summation> scale_gradient(rows.length);
  std::vector<Summation> bias_gradient(rows.length);
  std::vector<Bound> n(rows.length);
  std::vector<Bound> g(rows.length);
  std::vector<double> gradient;
  std::vector<double> activation;
  double widest_reach = 0;
  for (int64_t row = 0; row < rows.count() && rows.length != 0; ++row) {
    rows.read(c.input(kGradient), row, gradient);
    rows.read(c.input(kActivation), row, activation);
    Summation plain;
    Summation weighted;
    for (int64_t i = 0; i < rows.length; ++i) {
      n[i] = normalized<Invertible>(c, rows, row, i);
      g[i] = spare(may_store(exactly(gradient[i]) * exactly(scale[i])));
      plain.add(g[i]);
      weighted.add(spare(g[i] * n[i]));
      scale_gradient[i].add(spare(exactly(gradient[i]) * n[i]));
      bias_gradient[i].add(exactly(gradient[i]));
    }
    const double inverse = c.input(kInverse).value(row);
    const double reach = 4 * count.value * largest_in(gradient) * largest_in(scale) *
                         std::pow(largest_in(activation), 2) * std::pow(largest_in({inverse}), 3);
    widest_reach = std::max(widest_reach, reach);
    const Bound mean_g = plain.total() / count;
    const Bound mean_gn = weighted.total() / count;
    for (int64_t i = 0; i < rows.length; ++i) {
      Summation terms;
      for (const Bound& term : {g[i], -mean_g, -(n[i] * mean_gn)}) terms.add(spare(term));
      expected[0].set(row * rows.length + i, regrouped(spare(terms.total() * exactly(inverse)), reach));
    }
  }
  const bool has_zero_scale = Invertible && std::ranges::count(scale, 0.0) != 0;
  for (int64_t i = 0; i < rows.length; ++i) {
    if (c.has_output(1))
      expected[1].set(
          i, has_zero_scale && scale[i] == 0 ? anything() : regrouped(scale_gradient[i].total(), widest_reach));
    if (c.has_output(2)) expected[2].set(i, bias_gradient[i].total());
  }
  if (!has_zero_scale) return;
  expected[0].bounds.assign(expected[0].bounds.size(), anything());
  expected[0].cause = "a scale is zero, so InvertibleLayerNormGrad cannot recover its input from Y";
}

// Overwrites the saved tensors with those of a forward pass. The invertible form has no X, so it first undoes the
// pass that its Y and inv_std_dev describe; valid inputs then come back as they were, but for rounding.
template <bool Invertible>
void run_forward(Case& c) {
  const Arithmetic rules(c, {});
  const ArithmeticScope scope(rules);
  const Lines rows = normalized_rows(c);
  const auto scale = [&](int64_t i) { return c.input(kScale).value(i); };
  std::vector<double> x;
  for (int64_t row = 0; row < rows.count(); ++row) {
    rows.read(c.input(kActivation), row, x);
    for (int64_t i = 0; Invertible && i < rows.length; ++i) {
      const double undone = (x[i] - c.input(kMeanOrBias).value(i)) / scale(i) / std::abs(c.input(kInverse).value(row));
      if (std::isfinite(undone)) x[i] = undone;
    }
    const Moments moments(x);
    const double inverse = 1 / std::sqrt(moments.variance.value + c.real("epsilon"));
    c.input(kInverse).set_value(row, inverse);
    if (!Invertible) c.input(kMeanOrBias).set_value(row, moments.mean.value);
    for (int64_t i = 0; Invertible && i < rows.length; ++i) {
      c.input(kActivation)
          .set_value(row * rows.length + i,
                     (x[i] - moments.mean.value) * inverse * scale(i) + c.input(kMeanOrBias).value(i));
    }
  }
}

template <bool Invertible>
std::optional<Shapes> infer_gradient(const Case& c) {
  const Shape& shape = c.input(kGradient).shape;
  const std::optional<Shape> statistic = statistic_shape(c);
  const Shape row = normalized_shape(c, shape);
  if (!statistic || c.input(kActivation).shape != shape || c.input(kScale).shape != row) return std::nullopt;
  const auto is_statistic = [&](Input input) {
    return c.input(input).shape == *statistic ||
           c.input(input).shape == Shape(shape.begin(), shape.end() - std::ssize(row));
  };
  if (!is_statistic(kInverse) || (Invertible ? c.input(kMeanOrBias).shape != row : !is_statistic(kMeanOrBias)))
    return std::nullopt;
  return Shapes{shape, row, row};
}

template <bool Invertible>
Operator gradient_operator(const char* name, const char* edges) {
  Operator op{name,
              {{"Y_grad", kFloats},
               {Invertible ? "Y" : "X", kFloats},
               {"scale", kFloats},
               {Invertible ? "bias" : "mean", kFloats},
               {"inv_std_dev", kFloats}},
              {{"X_grad", kFloats}, Port{"scale_grad", kFloats}.optional(), Port{"bias_grad", kFloats}.optional()},
              {axis_attribute(-1), epsilon_attribute()},
              "that of the usual formula, summed in any order and regrouped freely",
              edges};
  op.min_rank = 1;
  op.draw_shapes = [](ShapeSource& source) {
    const Shape x = source.shape();
    const Shape row = normalized_shape(source.draft, x);
    Shape statistic = x;
    std::fill(statistic.end() - std::ssize(row), statistic.end(), 1);
    return Shapes{x, x, row, Invertible ? row : statistic, statistic};
  };
  op.infer = infer_gradient<Invertible>;
  op.evaluate = evaluate_gradient<Invertible>;
  op.prepare = run_forward<Invertible>;
  op.favour = [](Case& c) {
    const auto moderate = [](double x) { return std::sin(x); };
    for (Slot& input : c.inputs)
      mend_values(
          *input, [](double x) { return !std::isfinite(x) || std::abs(x) < 100; }, moderate);
    if (Invertible)
      mend_values(
          c.input(kScale), [](double x) { return !(std::abs(x) < 0.1); }, [](double x) { return 1 + x; });
  };
  return op;
}

}  // namespace

void add_norm_gradients(std::vector<Operator>& list) {
  list.push_back(gradient_operator<false>(
      "LayerNormGrad", "Not in ONNX. `mean` and `inv_std_dev` come from a forward pass over X, with `epsilon`."));
  list.push_back(gradient_operator<true>("InvertibleLayerNormGrad",
                                         "Not in ONNX. Y and `inv_std_dev` come from a forward pass. It divides by the "
                                         "scale, so where one is zero, X_grad is not judged."));
}

}  // namespace warpcheck
