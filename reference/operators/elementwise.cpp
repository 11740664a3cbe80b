#include "reference/operators/elementwise.hpp"

#include <utility>

namespace warpcheck {
namespace {

constexpr int64_t kCostOfABound = 8;

std::optional<Shapes> infer_broadcast(const Case& test_case) {
  std::optional<Shape> shape = test_case.input(0).shape;
  for (const Slot& input : test_case.inputs) {
    if (input && shape && input->shape != *shape) shape = broadcast(*shape, input->shape);
  }
  return shape ? std::optional(Shapes{*shape}) : std::nullopt;
}

Shapes draw_broadcast(ShapeSource& source) {
  const Shape full = source.shape();
  Shapes shapes(source.draft.inputs.size(), full);
  if (shapes.size() == 1) return shapes;
  for (Shape& shape : shapes) shape = source.broadcastable(full);
  return shapes;
}

}  // namespace

void store(const Element& element, int64_t position, Expected& expected) {
  Tensor& value = expected.value;
  switch (element.kind) {
    case Element::Kind::Real: return value.set_value(position, element.bound.value);
    case Element::Kind::Whole: return value.set_integer(position, element.bits);
    case Element::Kind::Bits: return value.set_bits(position, element.bits);
    case Element::Kind::Bounded: return expected.set(position, element.bound);
  }
}

Element Element::copy_of(uint64_t bits) {
  Element element(Integer{bits});
  element.kind = Kind::Bits;
  return element;
}

void evaluate_elements(const Case& test_case, const std::vector<const Tensor*>& inputs,
                       const std::vector<AttributeSpec>& attributes, ElementFunction function, Expected& expected) {
  Operands shared{test_case};
  size_t next = 0;
  for (const AttributeSpec& spec : attributes) {
    if (!test_case.has(spec.name)) continue;
    const AttributeValue& value = test_case.attributes.at(spec.name);
    if (const std::optional<double> number = number_in(value)) {
      shared.attribute.at(next++) = parameter(*number);
    } else {
      shared.is_first_choice = value == spec.fallback;
    }
  }
  const int64_t count = expected.value.size();
  const auto compute = [&](int64_t first, int64_t last) {
    Operands operands = shared;
    for (int64_t i = first; i < last; ++i) {
      for (size_t k = 0; k < inputs.size(); ++k) {
        if (inputs[k] == nullptr) continue;
        operands.bits[k] = inputs[k]->bits(std::ssize(inputs[k]->bytes) > bytes_of(inputs[k]->dtype) ? i : 0);
        operands.x[k] = value_of(inputs[k]->dtype, operands.bits[k]);
      }
      store(function(operands), i, expected);
    }
  };
  // Only an operator that turns out to need bounds is slow enough for threads, and only then is there room for them.
  const int64_t sample = std::min<int64_t>(count, 64);
  compute(0, sample);
  parallel_for(count - sample, expected.bounds.empty() ? 0 : count * kCostOfABound,
               [&](int64_t first, int64_t last) { compute(sample + first, sample + last); });
}

Operator elementwise(std::string name, std::vector<Port> inputs, Port output, ElementFunction function,
                     std::string bound, std::string edges, std::vector<AttributeSpec> attributes) {
  Operator op{std::move(name),       std::move(inputs), {std::move(output)},
              std::move(attributes), std::move(bound),  std::move(edges)};
  op.is_elementwise = true;
  op.nan_bits = NanBits::Payload;
  op.draw_shapes = draw_broadcast;
  op.infer = infer_broadcast;
  op.evaluate = [function, specs = op.attributes](const Case& test_case, std::span<Expected> expected) {
    const Shape& shape = expected[0].value.shape;
    std::vector<Tensor> expanded;
    expanded.reserve(test_case.inputs.size());
    std::vector<const Tensor*> operands;
    for (const Slot& input : test_case.inputs) {
      const bool expands = input && input->shape != shape && input->size() != 1;
      operands.push_back(expands ? &expanded.emplace_back(broadcast_to(*input, shape)) : input ? &*input : nullptr);
    }
    evaluate_elements(test_case, operands, specs, function, expected[0]);
  };
  return op;
}

Operator unary(std::string name, TypeSet types, ElementFunction function, std::string bound, std::string edges,
               std::vector<AttributeSpec> attributes) {
  return elementwise(std::move(name), {{"X", types}}, {"Y", types, 0}, function, std::move(bound), std::move(edges),
                     std::move(attributes));
}

Operator binary(std::string name, TypeSet types, ElementFunction function, std::string bound, std::string edges,
                std::vector<AttributeSpec> attributes) {
  return elementwise(std::move(name), {{"A", types}, {"B", types, 0}}, {"C", types, 0}, function, std::move(bound),
                     std::move(edges), std::move(attributes));
}

void mend_values(Tensor& tensor, const std::function<bool(double)>& keep, const std::function<double(double)>& mend) {
  for (int64_t i = 0, count = tensor.size(); i < count; ++i) {
    if (!keep(tensor.value(i))) tensor.set_value(i, mend(tensor.value(i)));
  }
}

}  // namespace warpcheck
