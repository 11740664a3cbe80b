// The Reduce operators, and CumSum.
#include <numeric>

#include "reference/functions.hpp"
#include "reference/operators/elementwise.hpp"
#include "reference/operators/families.hpp"
#include "reference/operators/movement.hpp"
#include "reference/operators/softmax.hpp"
#include "reference/summation.hpp"

namespace warpcheck {
namespace {

constexpr int64_t kCostOfATerm = 4;

// The elements that one output element is reduced from.
struct Row {
  const Tensor& tensor;
  int64_t first;
  std::vector<double> x;

  bool is_float() const { return warpcheck::is_float(tensor.dtype); }
  Integer n(size_t index) const { return tensor.integer(first + static_cast<int64_t>(index)); }
};

Bound float_sum(const std::vector<double>& terms) {
  Summation sum;
  for (const double term : terms) sum.add(exactly(term));
  return sum.total();
}

// The exact sum of the terms or their squares, unless a partial sum might not fit the type.
std::optional<Integer> unwrapped_sum(const Row& row, bool squares) {
  Integer sum = 0;
  Integer reach = 0;
  for (size_t i = 0; i < row.x.size(); ++i) {
    if (squares && std::abs(row.x[i]) >= 0x1p32) return std::nullopt;
    const Integer term = squares ? row.n(i) * row.n(i) : row.n(i);
    sum += term;
    reach += std::max(term, -term);
    if (reach > greatest(row.tensor.dtype)) return std::nullopt;
  }
  return sum;
}

Element reduce_sum(const Row& row) {
  if (row.is_float()) return float_sum(row.x);
  Integer sum = 0;
  for (size_t i = 0; i < row.x.size(); ++i) sum += row.n(i);
  return sum;
}

Element reduce_mean(const Row& row) {
  if (row.x.empty()) return anything();
  if (row.is_float()) return float_sum(row.x) / constant(static_cast<double>(row.x.size()));
  const std::optional<Integer> sum = unwrapped_sum(row, false);
  return sum ? Element(*sum / static_cast<Integer>(row.x.size())) : anything();
}

Element reduce_l2(const Row& row) {
  if (!row.is_float()) {
    const std::optional<Integer> squares = unwrapped_sum(row, true);
    if (!squares) return anything();
    const Bound root = sqrt(constant(static_cast<double>(*squares)));
    return Bound{root.value, std::trunc(root.lo), std::trunc(root.hi), 0};
  }
  Summation squares;
  for (const double x : row.x) squares.add(exactly(x) * exactly(x));
  const Bound total = squares.total();
  // A sum of squares cannot be negative, and three more roundings allow for a kernel that scales, as hypot does.
  const Bound norm = sqrt({total.value, has_finite(total) ? std::max(total.lo, 0.0) : total.lo, total.hi,
                           total.flags & ~Bound::kNegativeInfinity});
  return magnitude(total) == 0 ? norm : with_roundings(norm, 3);
}

template <bool IsMax>
Element reduce_extreme(const Row& row) {
  const DType type = row.tensor.dtype;
  if (!row.is_float()) {
    Integer best = IsMax ? least(type) : greatest(type);
    for (size_t i = 0; i < row.x.size(); ++i) best = IsMax ? std::max(best, row.n(i)) : std::min(best, row.n(i));
    return best;
  }
  double best = IsMax ? -kInfinity : kInfinity;
  for (const double x : row.x) {
    if (std::isnan(x)) return x;
    best = IsMax ? std::max(best, x) : std::min(best, x);
  }
  const bool has_both_zeros =
      std::ranges::any_of(row.x, [&](double x) { return x == best && std::signbit(x) != std::signbit(best); });
  return has_both_zeros ? any_zero(best) : best;
}

// In any order a partial product can be as large as all the large factors together, or as small as the small ones.
Bound float_product(const std::vector<double>& factors) {
  const Precision& precision = arithmetic().sum;
  long double fraction = 1;
  int64_t exponent = 0;
  double rise = 0;  // in powers of two
  double fall = 0;
  double roundings = -1;
  bool has_zero = false;
  bool has_infinite = false;
  for (const double x : factors) {
    if (std::isnan(x)) return exactly(x);
    has_zero |= x == 0;
    has_infinite |= std::isinf(x);
    const bool is_plain = x != 0 && !std::isinf(x);
    int shift = 0;
    fraction = std::frexp(fraction * (is_plain ? x : std::copysign(1.0, x)), &shift);
    exponent += shift;
    if (!is_plain) continue;
    (std::abs(x) > 1 ? rise : fall) += std::log2(std::abs(x));
    roundings += granule_of(x) == std::abs(x) ? 0 : round_to(precision.type, x) == x ? 1 : 2;
  }
  const double error = std::expm1(std::max(roundings, 0.0) * (precision.roundoff + 0x1p-62));
  const bool may_overflow = rise + 2 * error + 1e-6 > std::log2(precision.largest);
  const bool may_underflow = fall - 2 * error - 1e-6 < std::log2(smallest_normal(precision.type));
  const uint32_t nan = (has_zero || may_underflow) && (has_infinite || may_overflow) ? Bound::kNaN : 0U;
  if (has_zero && has_infinite) return exactly(kNaN);
  if (has_zero) return also(exactly(0), nan);

  Bound size = exactly(kInfinity);
  if (!has_infinite) {
    const long double value =
        std::ldexp(std::abs(fraction), static_cast<int>(std::clamp<int64_t>(exponent, -4000, 4000)));
    size = around(value, value * error);
    if (may_underflow)
      size = {size.value, 0,
              size.hi + std::exp2(rise + std::log2(2 * precision.underflow * static_cast<double>(factors.size()))), 0};
    if (may_overflow) size.flags |= Bound::kPositiveInfinity;
  }
  return also(fraction < 0 ? -size : size, nan);
}

Element reduce_product(const Row& row) {
  if (row.is_float()) return float_product(row.x);
  uint64_t result = 1;
  for (size_t i = 0; i < row.x.size(); ++i) result *= static_cast<uint64_t>(row.n(i));
  return Integer{result};
}

std::optional<std::vector<bool>> reduced_axes(const Case& c) {
  const int64_t rank = c.input(0).rank();
  const Shape& axes = c.list("axes");
  std::vector<bool> reduced(rank, axes.empty() && c.integer("noop_with_empty_axes") == 0);
  for (const int64_t axis : axes) {
    const std::optional<int64_t> normal = normalize_axis(axis, rank);
    if (!normal || reduced[*normal]) return std::nullopt;
    reduced[*normal] = true;
  }
  return reduced;
}

std::optional<Shapes> infer_reduction(const Case& c) {
  const std::optional<std::vector<bool>> reduced = reduced_axes(c);
  if (!reduced) return std::nullopt;
  Shape shape;
  for (size_t axis = 0; axis < reduced->size(); ++axis) {
    if (!(*reduced)[axis] || c.integer("keepdims") != 0) shape.push_back((*reduced)[axis] ? 1 : c.input(0).shape[axis]);
  }
  return Shapes{shape};
}

void evaluate_reduction(const Case& c, Element (*reduce)(const Row&), Expected& expected) {
  const std::vector<bool> reduced = reduced_axes(c).value();
  Shape order(reduced.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](int64_t axis) { return !reduced[axis]; });
  const Slot moved = std::ranges::is_sorted(order) ? std::nullopt : Slot(transposed(c.input(0), order));
  const Tensor& rows = moved ? *moved : c.input(0);
  const int64_t count = expected.value.size();
  const Lines lines({count, rows.size() / count}, 1);
  expected.make_room_for_bounds();
  parallel_for(count, rows.size() * kCostOfATerm, [&](int64_t first, int64_t last) {
    Row row{rows, 0, {}};
    for (int64_t line = first; line < last; ++line) {
      row.first = line * lines.length;
      lines.read(rows, line, row.x);
      store(reduce(row), line, expected);
    }
  });
}

Operator reduction(const char* name, TypeSet types, Element (*reduce)(const Row&), const char* bound,
                   const char* edges) {
  const auto draw_axes = [](Random& random, int64_t rank) {
    Shape axes;
    for (int64_t axis = 0; axis < rank; ++axis) {
      if (random.one_in(2))
        axes.insert(random.one_in(4) ? axes.begin() : axes.end(), random.one_in(3) ? axis - rank : axis);
    }
    return axes;
  };
  Operator op{name,
              {{"data", types}},
              {{"reduced", types, 0}},
              {{"axes", Shape{}, draw_axes, AttributeSpec::Kind::Axes},
               flag_attribute("keepdims", 1),
               flag_attribute("noop_with_empty_axes", 0)},
              bound,
              edges};
  op.draw_shapes = [](ShapeSource& source) { return Shapes{source.shape()}; };
  op.infer = infer_reduction;
  op.evaluate = [reduce](const Case& c, std::span<Expected> expected) { evaluate_reduction(c, reduce, expected[0]); };
  return op;
}

// A float reduction may give a wider or a narrower float than it takes.
Operator widening(Operator op) {
  op.outputs[0].loosely = true;
  return op;
}

// Small integers, so that most sums fit.
Operator with_small_integers(Operator op, int root) {
  op.favour = [root](Case& c) {
    Tensor& x = c.input(0);
    if (is_float(x.dtype)) return;
    const double share = info(x.dtype).largest / static_cast<double>(std::max<int64_t>(x.size(), 1));
    const double limit = std::max(std::floor(std::pow(share, 1.0 / root)), 1.0);
    mend_values(
        x, [&](double value) { return std::abs(value) <= limit; },
        [&](double value) { return std::fmod(value, limit + 1); });
  };
  return op;
}

Operator product_operator() {
  Operator op =
      reduction("ReduceProd", kNumbers, reduce_product, "one rounding for each factor, in any order; integers wrap",
                "Of nothing, 1. What a partial product that overflows or underflows leaves is accepted.");
  // Factors near 1, so that long products stay in range.
  op.favour = [](Case& c) {
    Tensor& x = c.input(0);
    if (!is_float(x.dtype) || x.size() < 8) return;
    const double spread = std::min(16.0 / static_cast<double>(x.size()), 0.5);
    mend_values(
        x, [](double value) { return !std::isfinite(value) || value == 0; },
        [&](double value) { return std::copysign(1 + spread * std::sin(1000 * std::log(std::abs(value))), value); });
  };
  return op;
}

Operator cumulative_sum() {
  Operator op{"CumSum",
              {{"x", kNumbers}},
              {{"y", kNumbers, 0}},
              {axis_attribute(0), flag_attribute("exclusive", 0), flag_attribute("reverse", 0)},
              "that of ReduceSum, for each prefix",
              "`axis` has no default. An element must not depend on those after it."};
  op.attributes[0].has_default = false;
  op.min_rank = 1;
  op.draw_shapes = [](ShapeSource& source) { return Shapes{source.shape()}; };
  op.infer = [](const Case& c) {
    return normalize_axis(c.integer("axis"), c.input(0).rank()) ? std::optional(Shapes{c.input(0).shape})
                                                                : std::nullopt;
  };
  op.evaluate = [](const Case& c, std::span<Expected> expected) {
    const Tensor& x = c.input(0);
    const Lines lines(x.shape, *normalize_axis(c.integer("axis"), x.rank()));
    const bool exclusive = c.integer("exclusive") != 0;
    const bool reverse = c.integer("reverse") != 0;
    for (int64_t line = 0; line < lines.count(); ++line) {
      Summation real;
      Integer whole = 0;
      for (int64_t step = 0; step < lines.length; ++step) {
        const int64_t at = lines.position(line, reverse ? lines.length - 1 - step : step);
        const auto emit = [&] { store(is_float(x.dtype) ? Element(real.total()) : whole, at, expected[0]); };
        if (exclusive) emit();
        if (is_float(x.dtype)) real.add(exactly(x.value(at)));
        whole += x.integer(at);
        if (!exclusive) emit();
      }
    }
  };
  return op;
}

}  // namespace

void add_reductions(std::vector<Operator>& list) {
  list.push_back(
      widening(reduction("ReduceSum", kNumbers, reduce_sum,
                         "any order in the accumulator's type; zero where every order is exact; integers wrap",
                         "Of nothing, 0. A partial sum may overflow. A zero may have either sign.")));
  list.push_back(with_small_integers(
      widening(reduction("ReduceMean", kNumbers, reduce_mean, "that of ReduceSum, and a division; integers toward zero",
                         "Of nothing, or of integers whose sum may not fit, it is not judged.")),
      1));
  list.push_back(with_small_integers(
      widening(reduction(
          "ReduceL2", kNumbers, reduce_l2, "that of the squares, their sum in any order, and the root",
          "Of nothing, 0. The squares may overflow or underflow. Integers whose squares may not fit are not judged.")),
      2));
  list.push_back(with_nan_bits(NanBits::Payload, reduction("ReduceMax", kNumbers | kBool, reduce_extreme<true>, "exact",
                                                           "A NaN gives NaN. Of nothing, -Inf or the type's least.")));
  list.push_back(
      with_nan_bits(NanBits::Payload, reduction("ReduceMin", kNumbers | kBool, reduce_extreme<false>, "exact",
                                                "A NaN gives NaN. Of nothing, +Inf or the type's greatest.")));
  list.push_back(product_operator());
  list.push_back(widening(reduction(
      "ReduceLogSumExp", kFloats, [](const Row& row) { return Element(log_sum_exp(row.x)); },
      "that of `max + log(sum(exp(x - max)))`",
      "Of nothing, or of only -Inf, -Inf. With a +Inf, +Inf. Large inputs must not overflow.")));
  list.push_back(cumulative_sum());
}

}  // namespace warpcheck
