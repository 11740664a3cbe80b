#include "reference/operators/softmax.hpp"

#include "reference/functions.hpp"
#include "reference/operators/families.hpp"

namespace warpcheck {
namespace {

constexpr int64_t kCostOfAnExponential = 8;

// A row's largest value, or NaN if it holds one.
double peak_of(const std::vector<double>& row) {
  double peak = -kInfinity;
  for (const double x : row) {
    if (std::isnan(x)) return x;
    peak = std::max(peak, x);
  }
  return peak;
}

// sum(exp(x - peak)) for a finite peak. `Real` has more precision than the kernel.
template <class Real>
struct Normalizer {
  Normalizer(const std::vector<double>& row, double peak) : weights(row.size()) {
    Real weighted_roundings = 0;
    int64_t count = 0;
    for (size_t i = 0; i < row.size(); ++i) {
      if (row[i] == -kInfinity) continue;
      weights[i] = std::exp(std::max<Real>(Real{row[i]} - peak, kLeastExponent));
      sum += weights[i];
      weighted_roundings += weights[i] * shifted_exp_roundings(row[i], peak);
      ++count;
    }
    const Arithmetic& rules = arithmetic();
    error = std::expm1((static_cast<double>(weighted_roundings / sum) + normalizer_roundings(count)) *
                       rules.step.roundoff) +
            static_cast<double>(count) * rules.step.underflow;
  }

  // Far below any result's range, and above the oracle's own subnormals, which are slow.
  static constexpr Real kLeastExponent = sizeof(Real) > sizeof(double) ? -1000 : -200;

  std::vector<Real> weights;
  Real sum = 0;
  double error = 0;  // relative
};

template <class Real>
Bound log_of_normalizer(const std::vector<double>& row, double peak) {
  const Normalizer<Real> normalizer(row, peak);
  const auto sum = static_cast<double>(normalizer.sum);
  // The peak's own term is 1, so the sum is not much less.
  Bound result =
      log(with_roundings({sum, std::max(sum / (1 + normalizer.error), 0.5), sum * (1 + normalizer.error), 0}, 1));
  result.value = static_cast<double>(std::log(normalizer.sum));
  return result;
}

Bound log_normalizer(const std::vector<double>& row, double peak) {
  return arithmetic().is_double() ? log_of_normalizer<long double>(row, peak) : log_of_normalizer<double>(row, peak);
}

template <class Real>
void softmax_row(const std::vector<double>& row, double peak, std::vector<Bound>& result) {
  const Normalizer<Real> normalizer(row, peak);
  const Arithmetic& rules = arithmetic();
  // A 16-bit kernel may store the exponentials, and add up what it stored.
  const double stored = rules.storage ? 2 * unit_roundoff(*rules.storage) : 0;
  const double underflow = 4 * rules.step.underflow + (rules.storage ? smallest_subnormal(*rules.storage) : 0);
  for (size_t i = 0; i < row.size(); ++i) {
    const auto value = static_cast<double>(normalizer.weights[i] / normalizer.sum);
    const double own_error = (shifted_exp_roundings(row[i], peak) + 8) * rules.step.roundoff + stored;
    const double factor = (1 + normalizer.error) * (1 + own_error * (1 + own_error));
    result[i] = row[i] == -kInfinity
                    ? exactly(0)
                    : Bound{value, std::max(value / factor - underflow, 0.0), value * factor + underflow, 0};
  }
}

void softmax(const std::vector<double>& row, double peak, std::vector<Bound>& result) {
  (arithmetic().is_double() ? softmax_row<long double> : softmax_row<double>)(row, peak, result);
}

void log_softmax(const std::vector<double>& row, double peak, std::vector<Bound>& result) {
  Bound log_sum = log_normalizer(row, peak);
  if (arithmetic().fast_math) log_sum = with_error(log_sum, 2 * arithmetic().step.roundoff * std::abs(peak));
  for (size_t i = 0; i < row.size(); ++i) result[i] = (exactly(row[i]) - exactly(peak)) - log_sum;
}

Operator along_axis(const char* name, void (*function)(const std::vector<double>&, double, std::vector<Bound>&),
                    const char* bound) {
  Operator op{name,
              {{"input", kFloats}},
              {Port{"output", kFloats, 0}.loose()},
              {axis_attribute(-1)},
              bound,
              "A row with a NaN or +Inf, or of only -Inf, is all NaN. Large inputs must not overflow."};
  op.min_rank = 1;
  op.draw_shapes = [](ShapeSource& source) { return Shapes{source.shape()}; };
  op.infer = [](const Case& c) {
    return normalize_axis(c.integer("axis"), c.input(0).rank()) ? std::optional(Shapes{c.input(0).shape})
                                                                : std::nullopt;
  };
  op.evaluate = [function](const Case& c, std::span<Expected> expected) {
    const Tensor& x = c.input(0);
    const Lines lines(x.shape, *normalize_axis(c.integer("axis"), x.rank()));
    expected[0].make_room_for_bounds();
    if (function == log_softmax) expected[0].least_scale = 0x1p-6;
    parallel_for(lines.count(), x.size() * kCostOfAnExponential, [&](int64_t first, int64_t last) {
      std::vector<double> row;
      std::vector<Bound> result(lines.length);
      for (int64_t line = first; line < last; ++line) {
        lines.read(x, line, row);
        const double peak = peak_of(row);
        if (std::isfinite(peak)) function(row, peak, result);
        for (int64_t i = 0; i < lines.length; ++i)
          expected[0].set(lines.position(line, i), std::isfinite(peak) ? result[i] : exactly(kNaN));
      }
    });
  };
  return op;
}

}  // namespace

double shifted_exp_roundings(double x, double peak) {
  constexpr double kFarthest = 1000;  // beyond this the exponential is zero in every type
  const double distance = std::min(peak - x, kFarthest);
  // Fast-math kernels fold the subtraction into exp2(x * c - peak * c).
  return exp_roundings(distance) + 3 * distance + (arithmetic().fast_math ? 4 * std::min(std::abs(peak), 0x1p40) : 0);
}

double normalizer_roundings(int64_t count) {
  const Arithmetic& rules = arithmetic();
  return static_cast<double>(count - 1) *
         (std::max(rules.sum.roundoff / rules.step.roundoff, 1.0) + exp_roundings(0) + 1);
}

Bound log_sum_exp(const std::vector<double>& row) {
  const double peak = peak_of(row);
  return std::isfinite(peak) ? exactly(peak) + log_normalizer(row, peak) : exactly(peak);
}

void add_softmaxes(std::vector<Operator>& list) {
  list.push_back(
      along_axis("Softmax", softmax, "that of `exp(x - max) / sum`, in two passes or online, summed in any order"));
  list.push_back(along_axis("LogSoftmax", log_softmax,
                            "that of `x - max - log(sum)`, in two passes or online, summed in any order"));
}

}  // namespace warpcheck
