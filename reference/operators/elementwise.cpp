#include "reference/operators/elementwise.hpp"

#include <algorithm>
#include <forward_list>
#include <utility>

#include "reference/parallel.hpp"

namespace warpcheck {
namespace {

std::optional<Shapes> infer_broadcast(const Case& test_case) {
  std::optional<Shape> shape = test_case.input(0).shape;
  for (const Slot& input : test_case.inputs) {
    if (input && input->shape != *shape) shape = broadcast(*shape, input->shape);
    if (!shape) return std::nullopt;
  }
  Shapes shapes(1);
  shapes.front() = std::move(*shape);
  return shapes;
}

Shapes draw_broadcast(ShapeSource& source) {
  const Shape full = source.shape();
  Shapes shapes(source.draft.inputs.size(), full);
  if (shapes.size() == 1) return shapes;
  for (Shape& shape : shapes) shape = source.broadcastable(full);
  return shapes;
}

// With no elements in it yet.
Operands operands_with_attributes(const Case& test_case, const std::vector<AttributeSpec>& attributes) {
  Operands operands{.test_case = test_case, .first_type = test_case.input(0).dtype};
  size_t numbers = 0;
  for (const AttributeSpec& spec : attributes) {
    if (!test_case.has(spec.name)) continue;
    const AttributeValue& value = test_case.attributes.at(spec.name);
    if (const std::optional<double> number = number_in(value)) {
      operands.attribute.at(numbers) = parameter(*number);
      ++numbers;
    } else {
      operands.is_first_choice = value == spec.fallback;
    }
  }
  return operands;
}

// One input of the loop over elements, with what that loop would otherwise work out anew for each.
struct Source {
  const Tensor* tensor;
  size_t operand;
  int64_t step;  // 0 for a single element
  bool is_float32;

  void read(int64_t at, Operands& operands) const {
    if (is_float32) {
      uint32_t bits;
      std::memcpy(&bits, tensor->bytes.data() + at * step * sizeof(bits), sizeof(bits));
      operands.bits[operand] = bits;
      operands.real[operand] = std::bit_cast<float>(bits);
    } else {
      operands.bits[operand] = tensor->bits(at * step);
      operands.real[operand] = value_of(tensor->dtype, operands.bits[operand]);
    }
  }
};

Source source_of(const Tensor& input, size_t operand) {
  const bool has_several = std::ssize(input.bytes) > bytes_of(input.dtype);
  return {
      .tensor = &input, .operand = operand, .step = has_several ? 1 : 0, .is_float32 = input.dtype == DType::Float32};
}

bool is_all_float32_of_one_shape(const Case& test_case, const Expected& expected) {
  const Tensor& output = expected.value;
  const auto is_like_output = [&](const Slot& input) {
    return input && input->dtype == DType::Float32 && input->shape == output.shape;
  };
  return output.dtype == DType::Float32 && output.unknown.empty() &&
         std::ranges::all_of(test_case.inputs, is_like_output);
}

void evaluate_broadcast(const Case& test_case, const std::vector<AttributeSpec>& attributes, ElementFunction function,
                        Expected& expected) {
  const Shape& shape = expected.value.shape;
  if (function.of_all_float32 != nullptr && is_all_float32_of_one_shape(test_case, expected))
    return function.of_all_float32(test_case, expected);
  std::forward_list<Tensor> expanded;
  std::array<const Tensor*, kMaxOperands> inputs{};
  for (size_t i = 0; i < test_case.inputs.size(); ++i) {
    if (!test_case.has_input(i)) continue;
    const Tensor& input = test_case.input(i);
    const bool fits = input.shape == shape || input.size() == 1;
    inputs.at(i) = fits ? &input : &expanded.emplace_front(broadcast_to(input, shape));
  }
  evaluate_elements(test_case, std::span(inputs).first(test_case.inputs.size()), attributes, function, expected);
}

}  // namespace

void evaluate_elements(const Case& test_case, std::span<const Tensor* const> inputs,
                       const std::vector<AttributeSpec>& attributes, ElementFunction function, Expected& expected) {
  const Operands shared = operands_with_attributes(test_case, attributes);
  const auto compute = [&](int64_t first, int64_t last) {
    Operands operands = shared;
    std::array<Source, kMaxOperands> sources;
    size_t source_count = 0;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] == nullptr) continue;
      sources[source_count] = source_of(*inputs[i], i);
      ++source_count;
    }
    const bool are_all_wanted = expected.value.unknown.empty();
    for (int64_t at = first; at < last; ++at) {
      if (!are_all_wanted && !expected.is_wanted(at)) continue;
      for (const Source& source : std::span(sources).first(source_count)) source.read(at, operands);
      store(function.of_one(operands), at, expected);
    }
  };
  // Only an operator that turns out to need bounds is slow enough for threads, and only then is there room for them.
  constexpr int64_t kSampleSize = 64;
  constexpr int64_t kCostOfABound = 8;
  const int64_t count = expected.value.size();
  const int64_t sample = std::min(count, kSampleSize);
  compute(0, sample);
  const int64_t cost = expected.bounds.empty() ? 0 : count * kCostOfABound;
  parallel_for(count - sample, cost, [&](int64_t first, int64_t last) { compute(sample + first, sample + last); });
}

Operator elementwise(ElementFunction function, Operator op) {
  op.is_elementwise = true;
  op.spares_unwanted = true;
  if (op.nan_bits == NanBits::Unspecified) op.nan_bits = NanBits::Payload;
  if (!op.draw_shapes) op.draw_shapes = draw_broadcast;
  op.only_broadcasts = !op.infer;
  if (op.only_broadcasts) op.infer = infer_broadcast;
  op.evaluate = [function, attributes = op.attributes](const Case& test_case, std::span<Expected> expected) {
    evaluate_broadcast(test_case, attributes, function, expected[0]);
  };
  return op;
}

Operator unary(std::string name, TypeSet types, ElementFunction function, std::string bound, std::string edges,
               std::vector<AttributeSpec> attributes) {
  return elementwise(function, {.name = std::move(name),
                                .inputs = {Port{"X", types}},
                                .outputs = {Port{"Y", types}.typed_as(0)},
                                .attributes = std::move(attributes),
                                .bound = std::move(bound),
                                .edges = std::move(edges)});
}

Operator binary(std::string name, TypeSet types, ElementFunction function, std::string bound, std::string edges,
                std::vector<AttributeSpec> attributes) {
  return elementwise(function, {.name = std::move(name),
                                .inputs = {Port{"A", types}, Port{"B", types}.typed_as(0)},
                                .outputs = {Port{"C", types}.typed_as(0)},
                                .attributes = std::move(attributes),
                                .bound = std::move(bound),
                                .edges = std::move(edges)});
}

}  // namespace warpcheck
