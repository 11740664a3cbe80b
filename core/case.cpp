#include "core/case.hpp"

#include <algorithm>
#include <utility>

#include "core/text.hpp"

namespace warpcheck {

std::string format_attribute(const AttributeValue& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return std::to_string(*integer);
  if (const auto* text = std::get_if<std::string>(&value)) return '"' + *text + '"';
  if (const auto* list = std::get_if<Shape>(&value)) return format_shape(*list);
  const double real = std::get<double>(value);
  // A value that came from a float is printed with a float's digits: 0.1, and not 0.10000000149011612.
  const DType type = round_to(DType::Float32, real) == real ? DType::Float32 : DType::Float64;
  return format_value(type, bits_of(type, real));
}

std::optional<double> number_in(const AttributeValue& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

void Case::swap(Case& other) noexcept {
  // A new member does not compile until it is named here.
  auto& [its_attributes, its_inputs, its_outputs, its_schedule, its_in_place, its_earlier_calls, its_stretches] = other;
  attributes.swap(its_attributes);
  inputs.swap(its_inputs);
  outputs.swap(its_outputs);
  std::swap(schedule, its_schedule);
  in_place.swap(its_in_place);
  earlier_calls.swap(its_earlier_calls);
  stretches.swap(its_stretches);
}

Case without_values(const Case& test_case) {
  Case layout{.attributes = test_case.attributes,
              .inputs = std::vector<Slot>(test_case.inputs.size()),
              .outputs = test_case.outputs,
              .schedule = test_case.schedule,
              .in_place = test_case.in_place};
  for (size_t i = 0; i < test_case.inputs.size(); ++i) {
    if (!test_case.has_input(i)) continue;
    const Tensor& input = test_case.input(i);
    layout.inputs[i] =
        Tensor{.dtype = input.dtype, .shape = input.shape, .offset = input.offset, .strides = input.strides};
  }
  return layout;
}

std::vector<Case> calls_of(Case test_case) {
  std::vector<Case> calls = std::exchange(test_case.earlier_calls, {});
  calls.push_back(std::move(test_case));
  return calls;
}

Case sequence_of(std::vector<Case> calls) {
  Case last = std::move(calls.back());
  calls.pop_back();
  last.earlier_calls = std::move(calls);
  return last;
}

Case ending_at(Case test_case, std::optional<int64_t> earlier_call) {
  if (!earlier_call) return test_case;
  test_case.earlier_calls.resize(*earlier_call + 1);
  return sequence_of(std::move(test_case.earlier_calls));
}

std::vector<RepeatedCall> repeats_in(const std::vector<Case>& calls) {
  std::vector<RepeatedCall> repeats;
  for (int64_t index = 0; index < std::ssize(calls); ++index) {
    if (repeats.empty() || repeats.back().call != calls[index]) repeats.push_back({calls[index], index, 0});
    ++repeats.back().count;
  }
  return repeats;
}

std::string format_shapes(const Case& test_case) {
  std::vector<std::string> shapes;
  for (const Slot& slot : test_case.inputs) {
    if (slot) shapes.push_back(format_shape(slot->shape));
  }
  return join(shapes, ", ");
}

}  // namespace warpcheck
