#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "core/case.hpp"

namespace warpcheck {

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
};

}  // namespace warpcheck
