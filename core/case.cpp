#include "core/case.hpp"

#include "core/text.hpp"

namespace warpcheck {

std::string format_attribute(const AttributeValue& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return std::to_string(*integer);
  if (const auto* text = std::get_if<std::string>(&value)) return '"' + *text + '"';
  if (const auto* list = std::get_if<Shape>(&value)) return format_shape(*list);
  const double real = std::get<double>(value);
  const DType type = round_to(DType::Float32, real) == real ? DType::Float32 : DType::Float64;
  return format_value(type, bits_of(type, real));
}

std::optional<double> number_in(const AttributeValue& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

int64_t Case::largest_input() const {
  int64_t largest = 0;
  for (const Slot& slot : inputs) largest = std::max(largest, slot ? slot->size() : 0);
  return largest;
}

Case without_values(const Case& test_case) {
  Case layout{test_case.attributes, {}, test_case.outputs, test_case.schedule, test_case.in_place};
  for (const Slot& input : test_case.inputs)
    layout.inputs.push_back(input ? Slot(Tensor{input->dtype, input->shape, input->offset, {}, input->strides})
                                  : std::nullopt);
  return layout;
}

std::string format_shapes(const Case& test_case) {
  std::vector<std::string> shapes;
  for (const Slot& slot : test_case.inputs) {
    if (slot) shapes.push_back(format_shape(slot->shape));
  }
  return join(shapes, ", ");
}

}  // namespace warpcheck
