// ArgMax, ArgMin and TopK.
#include <numeric>

#include "reference/operators/families.hpp"

namespace warpcheck {
namespace {

// NaN ranks highest, and +0 ties with -0.
bool ranks_below(DType type, uint64_t a, uint64_t b) {
  if (!is_float(type)) return integer_of(type, a) < integer_of(type, b);
  const double x = value_of(type, a);
  const double y = value_of(type, b);
  return !std::isnan(x) && (std::isnan(y) || x < y);
}

int64_t axis_of(const Case& c) { return *normalize_axis(c.integer("axis"), c.input(0).rank()); }

// Draws a shape whose axis is at least this long.
Shapes draw_with_length(ShapeSource& source, int64_t length) {
  Shape shape = source.shape();
  if (const std::optional<int64_t> axis = normalize_axis(source.draft.integer("axis"), source.rank))
    shape[*axis] = std::max(shape[*axis], length);
  return {shape};
}

template <bool IsMax>
void evaluate_position(const Case& c, std::span<Expected> expected) {
  const Tensor& x = c.input(0);
  const Lines lines(x.shape, axis_of(c));
  const bool takes_last = c.integer("select_last_index") != 0;
  for (int64_t line = 0; line < lines.count(); ++line) {
    const auto bits = [&](int64_t index) { return x.bits(lines.position(line, index)); };
    int64_t best = 0;
    std::optional<int64_t> first_nan;
    int64_t last_nan = 0;
    for (int64_t i = 0; i < lines.length; ++i) {
      if (std::isnan(value_of(x.dtype, bits(i)))) {
        first_nan = first_nan.value_or(i);
        last_nan = i;
      }
      const bool above = ranks_below(x.dtype, bits(best), bits(i));
      const bool below = ranks_below(x.dtype, bits(i), bits(best));
      if ((IsMax ? above : below) || (takes_last && !above && !below)) best = i;
    }
    expected[0].value.set_integer(line, first_nan.value_or(best));
    if (first_nan && takes_last) expected[0].loosen(line, exactly(static_cast<double>(last_nan)));
  }
}

template <bool IsMax>
Operator position_of_extreme(const char* name) {
  Operator op{name,
              {{"data", kNumbers}},
              {{"reduced", kIndices}},
              {axis_attribute(0), flag_attribute("keepdims", 1), flag_attribute("select_last_index", 0)},
              "exact",
              "Ties go to the first index, or the last with `select_last_index`. The first NaN wins; with that "
              "attribute, so may the last. The axis is never empty."};
  op.min_rank = 1;
  op.draw_shapes = [](ShapeSource& source) { return draw_with_length(source, 1); };
  op.infer = [](const Case& c) -> std::optional<Shapes> {
    Shape shape = c.input(0).shape;
    const std::optional<int64_t> axis = normalize_axis(c.integer("axis"), std::ssize(shape));
    if (!axis || shape[*axis] == 0) return std::nullopt;
    shape[*axis] = 1;
    if (c.integer("keepdims") == 0) shape.erase(shape.begin() + *axis);
    return Shapes{shape};
  };
  op.evaluate = evaluate_position<IsMax>;
  return op;
}

struct Candidate {
  uint64_t bits;
  int64_t index;
};

void sort_best(std::vector<Candidate>& candidates, int64_t count, DType type, bool largest) {
  std::ranges::partial_sort(candidates, candidates.begin() + count, [&](const Candidate& a, const Candidate& b) {
    if (ranks_below(type, a.bits, b.bits)) return !largest;
    return ranks_below(type, b.bits, a.bits) ? largest : a.index < b.index;
  });
}

void evaluate_top(const Case& c, std::span<Expected> expected) {
  const Tensor& x = c.input(0);
  const Lines from(x.shape, axis_of(c));
  const Lines to(c.output(0).shape, axis_of(c));
  std::vector<Candidate> candidates(from.length);
  for (int64_t line = 0; line < from.count(); ++line) {
    for (int64_t i = 0; i < from.length; ++i) candidates[i] = {x.bits(from.position(line, i)), i};
    sort_best(candidates, to.length, x.dtype, c.integer("largest") != 0);
    for (int64_t i = 0; i < to.length; ++i) {
      expected[0].value.set_bits(to.position(line, i), candidates[i].bits);
      // With no indices to say which of two zeros was taken, either will do.
      if (!c.has_output(1) && is_float(x.dtype) && value_of(x.dtype, candidates[i].bits) == 0)
        expected[0].loosen(to.position(line, i), exactly(0));
      if (c.has_output(1)) expected[1].value.set_integer(to.position(line, i), candidates[i].index);
    }
  }
}

void arrange_top(const Case& c, std::vector<Slot>& outputs) {
  Tensor& values = outputs[0].value();
  Tensor* const indices = c.has_output(1) ? &outputs[1].value() : nullptr;
  const Lines lines(values.shape, axis_of(c));
  std::vector<Candidate> candidates(values.size() == 0 ? 0 : lines.length);
  for (int64_t line = 0; line < lines.count() && !candidates.empty(); ++line) {
    for (int64_t i = 0; i < lines.length; ++i) {
      const int64_t at = lines.position(line, i);
      candidates[i] = {values.bits(at), indices != nullptr ? static_cast<int64_t>(indices->integer(at)) : i};
    }
    sort_best(candidates, lines.length, values.dtype, c.integer("largest") != 0);
    for (int64_t i = 0; i < lines.length; ++i) {
      values.set_bits(lines.position(line, i), candidates[i].bits);
      if (indices != nullptr) indices->set_integer(lines.position(line, i), candidates[i].index);
    }
  }
}

Operator top_k() {
  const AttributeSpec k{"k", int64_t{1},
                        [](Random& random, int64_t) {
                          return random.pick<int64_t>({1, 1, 2, 3, 4, 5, 8, 33});
                        },
                        AttributeSpec::Kind::Plain, false};
  Operator op{"TopK",
              {{"X", kNumbers}},
              {{"Values", kNumbers, 0}, Port{"Indices", kIndices}.optional()},
              {k, axis_attribute(-1), flag_attribute("largest", 1), flag_attribute("sorted", 1)},
              "exact",
              "Ties go to the lower index. NaN ranks highest. Without `sorted`, any order is accepted."};
  op.min_rank = 1;
  op.draw_shapes = [](ShapeSource& source) { return draw_with_length(source, source.draft.integer("k")); };
  op.infer = [](const Case& c) -> std::optional<Shapes> {
    Shape shape = c.input(0).shape;
    const std::optional<int64_t> axis = normalize_axis(c.integer("axis"), std::ssize(shape));
    if (!axis || c.integer("k") < 0 || c.integer("k") > shape[*axis]) return std::nullopt;
    shape[*axis] = c.integer("k");
    return Shapes{shape, shape};
  };
  op.evaluate = evaluate_top;
  op.nan_bits = NanBits::Payload;
  op.is_unordered = [](const Case& c) { return c.integer("sorted") == 0; };
  op.arrange = arrange_top;
  return op;
}

}  // namespace

void add_selections(std::vector<Operator>& list) {
  list.push_back(position_of_extreme<true>("ArgMax"));
  list.push_back(position_of_extreme<false>("ArgMin"));
  list.push_back(top_k());
}

}  // namespace warpcheck
