// MatMul and Gemm.
#include "reference/operators/matrix_product.hpp"

#include <utility>

#include "reference/operators/families.hpp"
#include "reference/operators/movement.hpp"
#include "reference/summation.hpp"

namespace warpcheck {
namespace {

constexpr double kTruncation = 2;  // roundings for each addition
// Each factor may be cut to 10 fraction bits.
constexpr double kTf32Error = 0x1p-9 + 0x1p-20;
constexpr double kTf32Underflow = 0x1p-136;

// A and B as stacks of matrices, each [batch, rows, columns].
struct Product {
  int64_t batch, m, k, n;
  Tensor a, b;
};

bool fits_single(double x) { return static_cast<float>(x) == x || std::isnan(x); }

std::vector<double> values_in(const Tensor& tensor, int64_t first, int64_t count) {
  std::vector<double> values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = tensor.value(first + i);
  return values;
}

// Calls finish(position, dot) for each element of the result.
void multiply_floats(const Product& p, const std::function<void(int64_t, const Dot&)>& finish) {
  for (int64_t batch = 0; batch < p.batch; ++batch) {
    const RightMatrix right(values_in(p.b, batch * p.k * p.n, p.k * p.n), p.k, p.n);
    parallel_for(p.m, p.m * p.n * (p.k + 8), [&](int64_t first, int64_t last) {
      std::vector<Dot> dots;
      for (int64_t row = batch * p.m + first; row < batch * p.m + last; ++row) {
        right.multiply(values_in(p.a, row * p.k, p.k), dots);
        for (int64_t column = 0; column < p.n; ++column) finish(row * p.n + column, dots[column]);
      }
    });
  }
}

void multiply_integers(const Product& p, const std::function<void(int64_t, uint64_t)>& finish) {
  std::vector<uint64_t> right(p.b.size());
  for (size_t i = 0; i < right.size(); ++i) right[i] = static_cast<uint64_t>(p.b.integer(static_cast<int64_t>(i)));
  parallel_for(p.batch * p.m, p.batch * p.m * p.n * p.k, [&](int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      std::vector<uint64_t> sums(p.n);
      for (int64_t i = 0; i < p.k; ++i) {
        const auto left = static_cast<uint64_t>(p.a.integer(row * p.k + i));
        const uint64_t* const others = right.data() + (row / p.m * p.k + i) * p.n;
        for (int64_t column = 0; column < p.n; ++column) sums[column] += left * others[column];
      }
      for (int64_t column = 0; column < p.n; ++column) finish(row * p.n + column, sums[column]);
    }
  });
}

// As in NumPy, a vector on the left is one row and a vector on the right one column.
std::pair<Shape, Shape> as_matrices(const Case& c) {
  std::pair shapes{c.input(0).shape, c.input(1).shape};
  if (shapes.first.size() == 1) shapes.first.insert(shapes.first.begin(), 1);
  if (shapes.second.size() == 1) shapes.second.push_back(1);
  return shapes;
}

std::optional<Shape> batch_shape(const Shape& a, const Shape& b) {
  return broadcast({a.begin(), a.end() - 2}, {b.begin(), b.end() - 2});
}

Tensor stacked(Tensor matrices, const Shape& own, Shape batch) {
  matrices.shape = own;
  batch.insert(batch.end(), own.end() - 2, own.end());
  return broadcast_to(matrices, batch);
}

Shapes draw_matmul(ShapeSource& source) {
  const int64_t k = source.size();
  const int64_t m = source.size();
  const int64_t n = source.size();
  const Shape batch = source.shape(std::max<int64_t>(source.rank - 2, 0));
  Shapes shapes{source.broadcastable(batch), source.broadcastable(batch)};
  shapes[0].insert(shapes[0].end(), {m, k});
  shapes[1].insert(shapes[1].end(), {k, n});
  for (Shape& shape : shapes) {
    if (source.varies_broadcasting && source.random.one_in(source.rank == 1 ? 2 : 12)) shape = {k};
  }
  return shapes;
}

Operator matmul() {
  Operator op{
      "MatMul",
      {{"A", kNumbers}, {"B", kNumbers, 0}},
      {Port{"Y", kNumbers, 0}.loose()},
      {},
      "any order in the accumulator's type, with or without FMA, rounding or truncating; zero where every order is "
      "exact; integers wrap",
      "As NumPy's matmul. An inner size of 0 gives zeros. Products and partial sums may overflow or underflow."};
  op.min_rank = 1;
  op.draw_shapes = draw_matmul;
  op.infer = [](const Case& c) -> std::optional<Shapes> {
    if (c.input(0).rank() == 0 || c.input(1).rank() == 0) return std::nullopt;
    const auto [a, b] = as_matrices(c);
    std::optional<Shape> shape = batch_shape(a, b);
    if (!shape || a.back() != b[b.size() - 2]) return std::nullopt;
    if (c.input(0).rank() > 1) shape->push_back(a[a.size() - 2]);
    if (c.input(1).rank() > 1) shape->push_back(b.back());
    return Shapes{*shape};
  };
  op.work = [](const Case& c) { return element_count({c.output(0).size(), c.input(0).shape.back()}); };
  op.evaluate = [](const Case& c, std::span<Expected> expected) {
    const auto [a, b] = as_matrices(c);
    const Shape batch = batch_shape(a, b).value();
    const Product p{element_count(batch),         a[a.size() - 2], a.back(), b.back(), stacked(c.input(0), a, batch),
                    stacked(c.input(1), b, batch)};
    if (!is_float(p.a.dtype))
      return multiply_integers(p, [&](int64_t at, uint64_t sum) { expected[0].value.set_integer(at, sum); });
    expected[0].make_room_for_bounds();
    multiply_floats(p, [&](int64_t at, const Dot& dot) { expected[0].set(at, dot.bound); });
  };
  return op;
}

// The kernel may scale before or after it sums, and may start the sum from C.
Bound gemm_element(const Dot& dot, const Bound& alpha, const Bound& beta, double c) {
  const Precision& precision = arithmetic().sum;
  Bound addend = beta * exactly(c);
  Bound scaled = alpha * may_store(dot.bound);
  // BLAS does not read what it multiplies by zero.
  if (beta.value == 0) addend = hull(addend, exactly(0));
  if (alpha.value == 0) scaled = hull(scaled, exactly(0));
  const Bound sum = scaled + addend;
  const double reach = magnitude(alpha) * dot.magnitudes + magnitude(addend);
  if (is_point(sum) && is_point(addend) &&
      sums_exactly(std::min(dot.granule * granule_of(alpha.value), granule_of(addend.lo)), reach))
    return sum;
  const Bound result =
      with_error(sum, kTruncation * (dot.terms + 1) * (precision.roundoff * reach + precision.underflow));
  return reach > precision.largest / 2 || (result.flags & kAnyInfinity) == kAnyInfinity
             ? also(result, has_finite(result) ? kAnySpecial : Bound::kNaN)
             : result;
}

void evaluate_gemm(const Case& c, std::span<Expected> expected) {
  const Tensor a = c.integer("transA") != 0 ? transposed(c.input(0), {1, 0}) : c.input(0);
  const Tensor b = c.integer("transB") != 0 ? transposed(c.input(1), {1, 0}) : c.input(1);
  const Product p{1, a.shape[0], a.shape[1], b.shape[1], a, b};
  const Tensor addend = c.has_input(2) ? broadcast_to(c.input(2), {p.m, p.n}) : Tensor::zeros(a.dtype, {p.m, p.n});
  const Bound alpha = may_store(parameter(c.real("alpha")));
  const Bound beta = may_store(parameter(c.real("beta")));
  expected[0].make_room_for_bounds();
  if (is_float(a.dtype)) {
    return multiply_floats(
        p, [&](int64_t at, const Dot& dot) { expected[0].set(at, gemm_element(dot, alpha, beta, addend.value(at))); });
  }
  const auto whole = [](const Bound& factor) { return bits_of(DType::Int64, factor.value); };
  multiply_integers(p, [&](int64_t at, uint64_t sum) {
    expected[0].value.set_integer(at, whole(alpha) * sum + whole(beta) * static_cast<uint64_t>(addend.integer(at)));
  });
}

std::optional<Shapes> infer_gemm(const Case& c) {
  Shape a = c.input(0).shape;
  Shape b = c.input(1).shape;
  if (a.size() != 2 || b.size() != 2) return std::nullopt;
  if (c.integer("transA") != 0) std::swap(a[0], a[1]);
  if (c.integer("transB") != 0) std::swap(b[0], b[1]);
  const Shape y{a[0], b[1]};
  const auto is_whole = [&](const char* name) { return c.real(name) == std::trunc(c.real(name)); };
  if (!is_float(c.input(0).dtype) && (!is_whole("alpha") || !is_whole("beta"))) return std::nullopt;
  if (a[1] != b[0] || (c.has_input(2) && broadcast(y, c.input(2).shape) != y)) return std::nullopt;
  return Shapes{y};
}

Operator gemm() {
  Operator op{"Gemm",
              {{"A", kNumbers}, {"B", kNumbers, 0}, Port{"C", kNumbers, 0}.loose().optional()},
              {Port{"Y", kNumbers, 0}.loose()},
              {real_attribute("alpha", {1, 1, 0.5, -2, 0.3}), real_attribute("beta", {1, 0, 0.5, -1, 0.3}),
               flag_attribute("transA", 0), flag_attribute("transB", 0)},
              "that of MatMul, with C as one more term",
              "With `beta` 0, a NaN in C may be ignored. With integer tensors, `alpha` and `beta` are whole numbers."};
  op.min_rank = op.max_rank = 2;
  op.draw_shapes = [](ShapeSource& source) {
    const int64_t k = source.size();
    const Shape y = source.shape(2);
    return Shapes{source.draft.integer("transA") != 0 ? Shape{k, y[0]} : Shape{y[0], k},
                  source.draft.integer("transB") != 0 ? Shape{y[1], k} : Shape{k, y[1]}, source.broadcastable(y)};
  };
  op.infer = infer_gemm;
  op.work = [](const Case& c) { return element_count({c.input(0).size(), c.output(0).shape[1]}); };
  op.evaluate = evaluate_gemm;
  return op;
}

}  // namespace

RightMatrix::RightMatrix(std::vector<double> values, int64_t depth, int64_t width)
    : depth_(depth),
      width_(width),
      values_(std::move(values)),
      finite_(values_.size()),
      granules_(values_.size()),
      column_magnitudes_(width),
      is_narrow_(std::ranges::all_of(values_, fits_single)) {
  for (int64_t i = 0, at = 0; i < depth; ++i) {
    for (int64_t column = 0; column < width; ++column, ++at) {
      finite_[at] = std::isfinite(values_[at]) ? values_[at] : 0;
      granules_[at] = granule_of(finite_[at]);
      column_magnitudes_[column] += std::abs(values_[at]);
    }
  }
}

template <class Real>
void RightMatrix::multiply_finite(std::span<const double> row, std::vector<Dot>& result) const {
  std::vector<Real> totals(2 * width_);
  std::vector<double> counts(2 * width_, 0);
  Real* __restrict const sums = totals.data();
  Real* __restrict const magnitudes = sums + width_;
  double* __restrict const terms = counts.data();
  double* __restrict const granules = terms + width_;
  std::fill_n(granules, width_, kInfinity);
  for (int64_t i = 0; i < depth_; ++i) {
    if (row[i] == 0 || !std::isfinite(row[i])) continue;
    const Real left = row[i];
    const double left_granule = granule_of(row[i]);
    const double* __restrict const right = finite_.data() + i * width_;
    const double* __restrict const right_granules = granules_.data() + i * width_;
#pragma omp simd
    for (int64_t column = 0; column < width_; ++column) {
      const Real term = left * right[column];
      sums[column] += term;
      magnitudes[column] += std::abs(term);
      terms[column] += right[column] != 0 ? 1.0 : 0.0;
      const double granule = left_granule * right_granules[column];
      granules[column] = granule < granules[column] ? granule : granules[column];
    }
  }
  const Precision& precision = arithmetic().sum;
  for (int64_t column = 0; column < width_; ++column) {
    Dot& dot = result[column];
    dot = {exactly(static_cast<double>(sums[column])), static_cast<double>(magnitudes[column]), terms[column],
           granules[column]};
    if (sums_exactly(dot.granule, magnitudes[column])) continue;
    const Real error = (kTruncation * dot.terms + 1) * (precision.roundoff * magnitudes[column] + precision.underflow);
    dot.bound = sizeof(Real) > sizeof(double) ? around(sums[column], error)
                                              : Bound{dot.bound.value, static_cast<double>(sums[column] - error),
                                                      static_cast<double>(sums[column] + error), 0};
  }
}

// What NaNs, Infs and overflowing partial sums add to the finite bounds, by the rules of Summation::total. Products of
// types narrower than double are exact and finite in a double, so a whole row takes one more vector pass.
// A column that is too near overflowing to call gets no bound.
std::vector<std::optional<Bound>> RightMatrix::with_specials(std::span<const double> row,
                                                             const std::vector<Dot>& finite_parts) const {
  std::vector<double> totals(3 * width_);
  double* __restrict const positives = totals.data();
  double* __restrict const negatives = positives + width_;
  double* __restrict const specials = negatives + width_;
  for (int64_t i = 0; i < depth_; ++i) {
    const double left = row[i];
    const double* __restrict const right = values_.data() + i * width_;
#pragma omp simd
    for (int64_t column = 0; column < width_; ++column) {
      const double term = left * right[column];
      const double finite = std::abs(term) < kInfinity ? term : 0;
      positives[column] += finite > 0 ? finite : 0;
      negatives[column] -= finite < 0 ? finite : 0;
      specials[column] += term - finite;
    }
  }
  const double largest = arithmetic().sum.largest;
  std::vector<std::optional<Bound>> bounds(width_);
  for (int64_t column = 0; column < width_; ++column) {
    Bound bound = finite_parts[column].bound;
    const auto reach_of = [&](double sum) { return sum > 0 ? sum + (bound.hi - bound.lo) / 2 : 0; };
    const double up = reach_of(positives[column]);
    const double down = reach_of(negatives[column]);
    const auto is_close = [&](double reach) { return reach > largest * 0.999 && reach < largest * 2; };
    if (!std::isnan(specials[column]) && (is_close(up) || is_close(down))) continue;
    uint32_t flags = flag_of(specials[column]) | (up > largest ? Bound::kPositiveInfinity : 0U) |
                     (down > largest ? Bound::kNegativeInfinity : 0U);
    if ((flags & kAnyInfinity) == kAnyInfinity) flags |= Bound::kNaN;
    if (down == 0) bound.lo = std::max(bound.lo, 0.0);
    bounds[column] = specials[column] == 0 ? also(bound, flags) : also(exactly(specials[column]), flags & Bound::kNaN);
  }
  return bounds;
}

Bound RightMatrix::multiply_with_care(std::span<const double> row, int64_t column) const {
  Summation sum;
  for (int64_t i = 0; i < depth_; ++i) {
    const double right = values_[i * width_ + column];
    if (std::isnan(row[i] * right)) return exactly(kNaN);
    sum.add(exactly(row[i]) * exactly(right));
  }
  return sum.total(kTruncation);
}

void RightMatrix::multiply(std::span<const double> row, std::vector<Dot>& result) const {
  const Arithmetic& rules = arithmetic();
  result.resize(width_);
  if (rules.sum.type == DType::Float64) {
    multiply_finite<long double>(row, result);
  } else {
    multiply_finite<double>(row, result);
  }
  double row_magnitudes = 0;
  for (const double x : row) row_magnitudes += std::abs(x);
  const bool narrow_row = std::ranges::all_of(row, fits_single);
  // A float32 accumulator is the usual one. The others keep their own rules for rounding and flushing each product.
  const bool is_single = rules.sum.type == DType::Float32 && rules.step.type == DType::Float32 && !rules.flushes;
  std::vector<std::optional<Bound>> quick;
  for (int64_t column = 0; column < width_; ++column) {
    Dot& dot = result[column];
    const double factors = row_magnitudes + column_magnitudes_[column];
    const bool is_tame = std::isfinite(factors) && dot.magnitudes + (dot.bound.hi - dot.bound.lo) < rules.sum.largest;
    const bool is_quick = !is_tame && is_single && is_narrow_ && narrow_row;
    if (is_quick && quick.empty()) quick = with_specials(row, result);
    if (!is_tame) dot.bound = is_quick && quick[column] ? *quick[column] : multiply_with_care(row, column);
    if (!rules.tf32) continue;
    // Cutting to tf32 can turn the largest numbers, and some NaNs, into Inf.
    const bool survives = is_tame && factors < 0x1p127 && dot.magnitudes < 0x1p127;
    dot.bound = survives ? with_error(dot.bound, kTf32Error * dot.magnitudes + kTf32Underflow * factors)
                         : anything(dot.bound.value);
  }
}

void add_matrix_products(std::vector<Operator>& list) {
  list.push_back(matmul());
  list.push_back(gemm());
}

}  // namespace warpcheck
