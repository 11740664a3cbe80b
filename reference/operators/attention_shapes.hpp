// How Attention's seven inputs and four outputs fit together.
#pragma once

#include "reference/operator.hpp"
#include "reference/operators/heads.hpp"

namespace warpcheck::attention {

enum Input : size_t { kQuery, kKey, kValue, kMask, kPastKey, kPastValue, kLengths };
enum Output : size_t { kY, kPresentKey, kPresentValue, kScores };

struct Layout {
  // Nothing if the shapes do not fit.
  static std::optional<Layout> of(const Case& test_case);

  Heads query, key, value;
  int64_t past = 0;

  int64_t keys() const { return past + key.tokens; }
  Heads y() const { return {query.batch, query.count, query.tokens, value.size, query.is_flat}; }
  Heads present(const Heads& recent) const { return {recent.batch, recent.count, keys(), recent.size, false}; }
  Shape scores() const { return {query.batch, query.count, query.tokens, keys()}; }
};

Shapes draw_shapes(ShapeSource& source);

}  // namespace warpcheck::attention
