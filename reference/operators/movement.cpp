// Transpose and Gather.
#include <numeric>

#include "reference/operators/families.hpp"
#include "reference/operators/movement.hpp"

namespace warpcheck {
namespace {

Shape ascending(int64_t count) {
  Shape order(count);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

AttributeValue reversed_axes(const Case& c) {
  Shape order = ascending(c.input(0).rank());
  std::ranges::reverse(order);
  return order;
}

Shape permutation_of(const Case& c) { return c.has("perm") ? c.list("perm") : std::get<Shape>(reversed_axes(c)); }

Shape permuted(const Shape& values, const Shape& order) {
  Shape result;
  for (const int64_t axis : order) result.push_back(values[axis]);
  return result;
}

Operator transpose() {
  const auto draw = [](Random& random, int64_t rank) {
    Shape order = ascending(rank);
    for (int64_t i = rank - 1; i > 0; --i) std::swap(order[i], order[random.between(0, i)]);
    return order;
  };
  Operator op{"Transpose",
              {{"data"}},
              {{"transposed", kAnyType, 0}},
              {{"perm", Shape{}, draw, AttributeSpec::Kind::Plain, false, reversed_axes}},
              "exact",
              "Without `perm`, the axes are reversed."};
  op.draw_shapes = [](ShapeSource& source) {
    return Shapes{source.shape(source.draft.has("perm") ? std::ssize(source.draft.list("perm")) : source.rank)};
  };
  op.infer = [](const Case& c) -> std::optional<Shapes> {
    if (!std::ranges::is_permutation(permutation_of(c), ascending(c.input(0).rank()))) return std::nullopt;
    return Shapes{permuted(c.input(0).shape, permutation_of(c))};
  };
  op.evaluate = [](const Case& c, std::span<Expected> expected) {
    expected[0].value = transposed(c.input(0), permutation_of(c));
  };
  return op;
}

Lines gathered_lines(const Case& c) {
  return {c.input(0).shape, *normalize_axis(c.integer("axis"), c.input(0).rank())};
}

Operator gather() {
  Operator op{"Gather",
              {{"data"}, {"indices", kIndices}},
              {{"output", kAnyType, 0}},
              {axis_attribute(0)},
              "exact",
              "A negative index counts from the end. An index out of range is never generated."};
  op.min_rank = 1;
  op.draw_shapes = [](ShapeSource& source) {
    return Shapes{source.shape(), source.shape(source.random.pick({0, 1, 1, 1, 2}))};
  };
  op.infer = [](const Case& c) -> std::optional<Shapes> {
    Shape shape = c.input(0).shape;
    const Tensor& indices = c.input(1);
    const std::optional<int64_t> axis = normalize_axis(c.integer("axis"), std::ssize(shape));
    if (!axis || (shape[*axis] == 0 && indices.size() != 0)) return std::nullopt;
    shape.insert(shape.erase(shape.begin() + *axis), indices.shape.begin(), indices.shape.end());
    return Shapes{shape};
  };
  op.prepare = [](Case& c) { wrap_into(c.input(1), -gathered_lines(c).length, gathered_lines(c).length - 1); };
  op.is_valid = [](const Case& c) {
    return all_within(c.input(1), -gathered_lines(c).length, gathered_lines(c).length - 1);
  };
  op.evaluate = [](const Case& c, std::span<Expected> expected) {
    const Lines from = gathered_lines(c);
    const Tensor& indices = c.input(1);
    const int64_t count = indices.size();
    const int64_t bytes = from.inner * bytes_of(c.input(0).dtype);
    for (int64_t slice = 0; slice < from.outer * count; ++slice) {
      const auto index = static_cast<int64_t>(indices.integer(slice % count));
      const int64_t source = slice / count * from.length + (index < 0 ? index + from.length : index);
      std::copy_n(c.input(0).bytes.begin() + source * bytes, bytes, expected[0].value.bytes.begin() + slice * bytes);
    }
  };
  return op;
}

}  // namespace

Tensor transposed(const Tensor& source, const Shape& order) {
  return strided_copy(source, permuted(source.shape, order), permuted(row_major_strides(source.shape), order));
}

bool all_within(const Tensor& indices, int64_t lo, int64_t hi) {
  for (int64_t i = 0, count = indices.size(); i < count; ++i) {
    if (indices.integer(i) < lo || indices.integer(i) > hi) return false;
  }
  return true;
}

void wrap_into(Tensor& indices, int64_t lo, int64_t hi) {
  for (int64_t i = 0, count = indices.size(); i < count; ++i) {
    const Integer index = indices.integer(i);
    if (index >= lo && index <= hi) continue;
    const Integer wrapped = index % (Integer{hi} + 1);
    indices.set_integer(i, wrapped < lo ? -wrapped : wrapped);
  }
}

void add_movement(std::vector<Operator>& list) {
  list.push_back(with_nan_bits(NanBits::Copied, transpose()));
  list.push_back(with_nan_bits(NanBits::Copied, gather()));
}

}  // namespace warpcheck
