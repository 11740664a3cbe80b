// Soundness: each operator is computed on the host in several honest ways, on edge inputs, and all must be accepted.
#include <gtest/gtest.h>

#include <span>

#include "reference/comparator.hpp"
#include "reference/registry.hpp"
#include "tests/kernels_for_tests.hpp"

namespace warpcheck {
namespace {

constexpr int kCases = 400;

// One honest kernel's choices. It computes in R, and its tensors are of `type`.
template <class R>
struct Way {
  int order;  // forward, reversed or pairwise
  bool fused;
  bool streams;  // Welford's method, an online softmax, or the other usual formula
  DType type;

  using Row = std::vector<R>;

  R stored(R x) const { return streams ? static_cast<R>(round_to(type, x)) : x; }

  template <class Join>
  R fold(std::span<const R> x, R start, Join join) const {
    if (order == 2 && x.size() > 1)
      return join(fold(x.first(x.size() / 2), start, join), fold(x.subspan(x.size() / 2), start, join));
    for (size_t i = 0; i < x.size(); ++i) start = join(start, x[order == 1 ? x.size() - 1 - i : i]);
    return start;
  }
  R sum(std::span<const R> x) const { return fold(x, 0, std::plus<>{}); }

  R dot(const Row& a, const Row& b) const {
    Row products;
    R total = 0;
    for (size_t i = 0; i < a.size(); ++i) {
      products.push_back(a[i] * b[i]);
      total = std::fma(a[i], b[i], total);
    }
    return fused ? total : sum(products);
  }

  // The peak, and the sum of exp(x - peak).
  std::pair<R, R> normalizer(Row x) const {
    R peak = -INFINITY, total = 0;
    for (const R value : x) {
      const R raised = std::fmax(peak, value), shift = raised == -INFINITY ? 0 : raised;
      total = total * std::exp(peak - shift) + std::exp(value - shift);
      peak = raised;
    }
    for (R& value : x) value = std::exp(value - peak);
    return {peak, streams ? total : sum(x)};
  }

  std::pair<R, R> moments(Row x) const {
    const auto count = static_cast<R>(x.size());
    R mean = 0, squares = 0, seen = 0;
    for (const R value : x) {
      const R delta = value - mean;
      mean += delta / ++seen;
      squares += delta * (value - mean);
    }
    if (streams) return {mean, squares / count};
    mean = sum(x) / count;
    for (R& value : x) value -= mean;
    return {mean, dot(x, x) / count};
  }

  R pointwise(const std::string& op, R x) const {
    const R sigmoid = streams && x < 0 ? std::exp(x) / (1 + std::exp(x)) : 1 / (1 + std::exp(-x));
    if (op == "Sigmoid") return sigmoid;
    if (op == "Swish") return fused ? x / (1 + std::exp(-x)) : x * stored(sigmoid);
    if (op == "Elu") return x > 0 ? x : streams ? std::expm1(x) : std::exp(x) - 1;
    if (op == "Softplus")
      return streams ? (x > 20 ? x : std::log1p(std::exp(x))) : (x < 0 ? 0 : x) + std::log1p(std::exp(-std::abs(x)));
    const R curve = std::erf(streams ? x / std::sqrt(R{2}) : x * std::sqrt(R{0.5}));
    return fused ? std::fma(x / 2, curve, x / 2) : x / 2 * (1 + curve);
  }

  Row row(const std::string& op, Row x, const Row& scale, const Row& bias) const {
    const auto count = static_cast<R>(x.size());
    const auto [peak, total] = normalizer(x);
    if (op == "ReduceSum") return {sum(x)};
    if (op == "ReduceMean") return {fused ? sum(x) * (1 / count) : sum(x) / count};
    if (op == "ReduceL2") return {std::sqrt(dot(x, x))};
    if (op == "ReduceProd") return {fold(x, 1, std::multiplies<>{})};
    if (op == "ReduceLogSumExp")
      return {std::isinf(peak) && std::ranges::none_of(x, [](R v) { return std::isnan(v); }) ? peak
                                                                                             : peak + std::log(total)};
    const auto [mean, variance] = op == "LayerNormalization" ? moments(x) : std::pair<R, R>{0, dot(x, x) / count};
    const R inverse = 1 / std::sqrt(variance + static_cast<R>(1e-5));
    Row y;
    for (size_t i = 0; i < x.size(); ++i) {
      if (op == "CumSum") {
        y.push_back(sum(std::span(x).first(i + 1)));
      } else if (op == "Softmax") {
        y.push_back(fused ? std::exp(x[i] - peak) * (1 / total) : stored(std::exp(x[i] - peak)) / total);
      } else if (op == "LogSoftmax") {
        y.push_back(x[i] - peak - std::log(total));
      } else if (op.ends_with("Normalization")) {
        const R scaled = fused ? (x[i] - mean) * (inverse * scale[i]) : stored((x[i] - mean) * inverse) * scale[i];
        y.push_back(bias.empty() ? scaled : scaled + bias[i]);
      } else {
        y.push_back(pointwise(op, x[i]));
      }
    }
    return y;
  }

  Tensor compute(const std::string& op, const Case& c) const {
    const auto line = [&](size_t input, int64_t first, int64_t count, int64_t step) {
      Row values;
      for (int64_t i = 0; c.has_input(input) && i < count; ++i)
        values.push_back(static_cast<R>(c.input(input).value(first + i * step)));
      return values;
    };
    const int64_t width = c.input(0).shape[1];
    std::vector<double> results;
    for (int64_t r = 0; r < c.input(0).shape[0]; ++r) {
      const Row x = line(0, r * width, width, 1);
      const int64_t columns = op == "MatMul" ? c.input(1).shape[1] : 0;
      for (int64_t column = 0; column < columns; ++column) results.push_back(dot(x, line(1, column, width, columns)));
      if (op != "MatMul")
        std::ranges::copy(row(op, x, line(1, 0, width, 1), line(2, 0, width, 1)), std::back_inserter(results));
    }
    return Tensor::of(type, c.output(0).shape, results);
  }
};

Kernel row_kernel(const std::string& op, DType type) {
  if (op == "MatMul") return kernel_for(op, type, 2, {{"shapes", {"(m,k),(k,n)->(m,n)"}}});
  if (op == "LayerNormalization") return kernel_for(op, type, 3, {{"shapes", {"(r,c),(c),(c)->(r,c)"}}});
  if (op == "RMSNormalization") return kernel_for(op, type, 2, {{"shapes", {"(r,c),(c)->(r,c)"}}});
  if (op.starts_with("Reduce"))
    return kernel_for(op, type, 1, {{"shapes", {"(r,c)->(r,1)"}}, {"attribute", {"axes", Shape{1}}}});
  std::vector<ClauseText> clauses{{"shapes", {"(r,c)->(r,c)"}}};
  if (op == "CumSum") clauses.push_back({"attribute", {"axis", 1}});
  return kernel_for(op, type, 1, clauses);
}

class HonestKernels : public testing::TestWithParam<const char*> {};

TEST_P(HonestKernels, AreAllAccepted) {
  const std::string op = GetParam();
  for (const DType type : {DType::Float32, DType::Float64, DType::Float16, DType::BFloat16}) {
    const Kernel kernel = row_kernel(op, type);
    Outcome outcome;
    for (int index = 13; index < kCases; ++index) {
      const Case c = generated_case(kernel, index);
      const Expected expected = evaluate(*kernel.op, c, {}).at(0);
      for (int way = index % 5; way < 12; way += 5) {
        const Tensor y = type == DType::Float64 ? Way<double>{way % 3, way / 3 % 2 == 1, way >= 6, type}.compute(op, c)
                                                : Way<float>{way % 3, way / 3 % 2 == 1, way >= 6, type}.compute(op, c);
        compare("y", y, expected, {}, {}, outcome);
        ASSERT_EQ(outcome.verdict, Verdict::Pass) << name_of(type) << format_shapes(c) << ", case " << index << ", way "
                                                  << way << ": " << outcome.finding.message;
      }
    }
    EXPECT_GT(outcome.elements_judged, outcome.elements / 2) << name_of(type);
  }
}

INSTANTIATE_TEST_SUITE_P(Oracle, HonestKernels,
                         testing::Values("ReduceSum", "ReduceMean", "ReduceL2", "ReduceProd", "ReduceLogSumExp",
                                         "CumSum", "Softmax", "LogSoftmax", "LayerNormalization", "RMSNormalization",
                                         "MatMul", "Sigmoid", "Swish", "Elu", "Softplus", "Gelu"));

}  // namespace
}  // namespace warpcheck
