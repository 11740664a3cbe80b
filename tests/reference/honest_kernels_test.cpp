// Soundness: each operator is computed on the host in several honest ways, on edge inputs, and all must be accepted.
#include <gtest/gtest.h>

#include "reference/comparator.hpp"
#include "reference/registry.hpp"
#include "tests/kernels_for_tests.hpp"
#include "tests/reference/honest_layers.hpp"

namespace warpcheck {
namespace {

constexpr int kCases = 400;

template <class R>
struct RowOperators : Way<R> {
  using typename Way<R>::Row;
  using Way<R>::dot, Way<R>::fold, Way<R>::fused, Way<R>::moments, Way<R>::normalizer, Way<R>::stored, Way<R>::streams,
      Way<R>::sum, Way<R>::type;

  R pointwise(const std::string& op, R x) const {
    const R sigmoid = streams && x < 0 ? std::exp(x) / (1 + std::exp(x)) : 1 / (1 + std::exp(-x));
    if (op == "LeakyRelu") return x < 0 ? stored(static_cast<R>(0.01)) * x : x;
    if (op == "GeluTanh") {
      const auto root = static_cast<R>(0.79788456080286536), cubic = static_cast<R>(0.044715);
      const R inner = fused ? root * x * std::fma(cubic * x, x, R{1}) : root * (x + cubic * x * x * x);
      return streams ? x / (1 + std::exp(-2 * inner)) : x / 2 * (1 + std::tanh(inner));
    }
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

bool is_layer(const std::string& op) {
  return op == "Gemm" || op == "RotaryEmbedding" || op == "Attention" || op.ends_with("Grad");
}

template <class R>
Tensor compute(const std::string& op, const Case& c, int choices) {
  const Way<R> way{choices % 3, choices / 3 % 2 == 1, choices >= 6, c.output(0).dtype};
  return is_layer(op) ? LayerOperators<R>{way, c}.compute(op) : RowOperators<R>{way}.compute(op, c);
}

Kernel row_kernel(const std::string& op, DType type) {
  if (op == "GeluTanh")
    return kernel_for("Gelu", type, 1, {{"shapes", {"(r,c)->(r,c)"}}, {"attribute", {"approximate", "tanh"}}});
  if (op == "Gemm")
    return kernel_for(op, type, 3,
                      {{"shapes", {"(m,k),(n,k),(n)->(m,n)"}},
                       {"attribute", {"transB", 1}},
                       {"attribute_in", {"alpha", 1.0, 0.3}},
                       {"attribute_in", {"beta", 1.0, -0.5}}});
  if (op == "RotaryEmbedding")
    return kernel_for(op, type, 3, {{"shapes", {"(1,1,r,2*d),(1,r,d),(1,r,d)->(1,1,r,2*d)"}}});
  if (op == "Attention")
    return kernel_for(
        op, type, 3, {{"shapes", {"(1,1,q,d),(1,1,k,d),(1,1,k,v)->(1,1,q,v)"}}, {"attribute_in", {"is_causal", 0, 1}}});
  if (op.ends_with("Grad")) return kernel_for(op, type, 5);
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
      Case c = generated_case(kernel, index);
      if (kernel.op->favour && is_layer(op) && index % 4 != 0) kernel.op->favour(c);
      if (kernel.op->prepare) kernel.op->prepare(c);
      const Expected expected = evaluate(*kernel.op, c, {}).at(0);
      for (int way = index % 5; way < 12; way += 5) {
        const Tensor y = type == DType::Float64 ? compute<double>(op, c, way) : compute<float>(op, c, way);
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
                                         "MatMul", "Sigmoid", "Swish", "Elu", "Softplus", "Gelu", "GeluTanh",
                                         "LeakyRelu", "Gemm", "RotaryEmbedding", "Attention", "LayerNormGrad",
                                         "InvertibleLayerNormGrad"));

}  // namespace
}  // namespace warpcheck
