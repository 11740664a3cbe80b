#pragma once

#include <optional>

#include "core/tensor.hpp"

namespace warpcheck {

// A tensor of attention heads, which ONNX lays out as [batch, heads, tokens, size] or [batch, tokens, heads * size].
struct Heads {
  // `count` is needed only for the second layout. Nothing if the shape is of neither.
  static std::optional<Heads> of(const Shape& shape, int64_t count) {
    if (shape.size() == 4) return Heads{shape[0], shape[1], shape[2], shape[3], false};
    if (shape.size() != 3 || count < 1 || shape[2] % count != 0) return std::nullopt;
    return Heads{shape[0], count, shape[1], shape[2] / count, true};
  }

  Shape shape() const { return is_flat ? Shape{batch, tokens, count * size} : Shape{batch, count, tokens, size}; }

  // Where one token's vector starts.
  int64_t position(int64_t item, int64_t head, int64_t token) const {
    return (is_flat ? (item * tokens + token) * count + head : (item * count + head) * tokens + token) * size;
  }

  int64_t batch, count, tokens, size;
  bool is_flat;
};

}  // namespace warpcheck
