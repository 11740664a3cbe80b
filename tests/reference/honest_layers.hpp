// Honest ways to compute the operators that take several tensors.
#pragma once

#include "tests/reference/honest_way.hpp"

namespace warpcheck {

template <class R>
struct LayerOperators {
  using Row = std::vector<R>;

  Way<R> way;
  const Case& c;
  std::vector<double> y = {};

  int64_t width(size_t input) const { return c.input(input).shape.back(); }
  R at(size_t input, int64_t position) const { return static_cast<R>(c.input(input).value(position)); }
  Row row(size_t input, int64_t index) const {
    Row values;
    for (int64_t i = 0; i < width(input); ++i) values.push_back(at(input, index * width(input) + i));
    return values;
  }

  // The streaming way starts its sum from C, as CUTLASS can.
  void gemm(int64_t m) {
    const auto alpha = static_cast<R>(c.real("alpha")), beta = static_cast<R>(c.real("beta"));
    for (int64_t n = 0; n < width(2); ++n) {
      Row a = row(0, m), b = row(1, n);
      const bool starts_from_c = way.streams && alpha == 1;
      if (starts_from_c) a.insert(a.begin(), beta), b.insert(b.begin(), at(2, n));
      y.push_back(starts_from_c ? way.dot(a, b) : alpha * way.stored(way.dot(a, b)) + beta * at(2, n));
    }
  }

  void rotate(int64_t token) {
    const Row x = row(0, token), cos = row(1, token), sin = row(2, token);
    for (size_t i = 0; i < x.size(); ++i) {
      const size_t pair = i % cos.size();
      const R other = i < cos.size() ? -x[i + cos.size()] : x[pair];
      y.push_back(way.fused ? std::fma(cos[pair], x[i], sin[pair] * other)
                            : way.stored(cos[pair] * x[i]) + way.stored(sin[pair] * other));
    }
  }

  // The streaming way divides last, as FlashAttention does.
  void attend(int64_t token) {
    const R scale = 1 / std::sqrt(static_cast<R>(width(0)));
    const int64_t keys = c.integer("is_causal") != 0 ? std::min(token + 1, c.input(1).shape[2]) : c.input(1).shape[2];
    Row weights;
    for (int64_t key = 0; key < keys; ++key) weights.push_back(way.dot(row(0, token), row(1, key)) * scale);
    const auto [peak, total] = way.normalizer(weights);
    for (R& weight : weights)
      weight = way.streams ? way.stored(std::exp(weight - peak)) : std::exp(weight - peak) / total;
    for (int64_t column = 0; column < width(2); ++column) {
      Row values;
      for (int64_t key = 0; key < keys; ++key) values.push_back(at(2, key * width(2) + column));
      y.push_back(way.dot(weights, values) / (way.streams && keys > 0 ? total : 1));
    }
  }

  // The streaming way takes 1 / n outside, as PyTorch does.
  void gradient(int64_t index, bool invertible) {
    Row g = row(0, index), n = row(1, index);
    const R inverse = at(4, index), count = static_cast<R>(g.size());
    for (size_t i = 0; i < g.size(); ++i) {
      g[i] *= at(2, i);
      n[i] = invertible ? (n[i] - at(3, i)) / at(2, i) : (n[i] - at(3, index)) * inverse;
    }
    const R plain = way.sum(g), weighted = way.dot(g, n);
    for (size_t i = 0; i < g.size(); ++i) {
      y.push_back(way.streams ? (count * g[i] - plain - n[i] * weighted) * (inverse / count)
                              : (g[i] - plain / count - n[i] * (weighted / count)) * inverse);
    }
  }

  Tensor compute(const std::string& op) {
    for (int64_t index = 0; std::ssize(y) < c.output(0).size(); ++index) {
      if (op == "Gemm") gemm(index);
      if (op == "RotaryEmbedding") rotate(index);
      if (op == "Attention") attend(index);
      if (op.ends_with("Grad")) gradient(index, op.starts_with("Invertible"));
    }
    return Tensor::of(way.type, c.output(0).shape, y);
  }
};

}  // namespace warpcheck
