// Which cases a kernel admits.
#include "reference/kernel.hpp"

#include <fmt/core.h>

#include <set>

#include "core/text.hpp"
#include "core/view.hpp"

namespace warpcheck {
namespace {

// Whether two values of an attribute mean the same for this case, as axes -1 and 1 do at rank 2.
bool means_the_same(const AttributeSpec& spec, AttributeValue a, AttributeValue b, const Case& test_case) {
  if (a == b) return true;
  const int64_t rank = test_case.has_input(0) ? test_case.input(0).rank() : 0;
  for (AttributeValue* value : {&a, &b}) {
    if (auto* real = std::get_if<double>(value)) *real = round_to(DType::Float32, *real);
    if (spec.kind == AttributeSpec::Kind::Axis && std::get<int64_t>(*value) < 0) std::get<int64_t>(*value) += rank;
    if (spec.kind != AttributeSpec::Kind::Axes) continue;
    auto& axes = std::get<Shape>(*value);
    for (int64_t& axis : axes) axis += axis < 0 ? rank : 0;
    for (int64_t axis = 0, all = axes.empty() && test_case.integer("noop_with_empty_axes") == 0 ? rank : 0; axis < all;
         ++axis)
      axes.push_back(axis);
    std::ranges::sort(axes);
  }
  return a == b;
}

bool is_within(const AttributeLimit& limit, const AttributeSpec& spec, const AttributeValue& value,
               const Case& test_case) {
  if (limit.choices.empty()) return limit.lo <= value && value <= limit.hi;
  return std::ranges::any_of(
      limit.choices, [&](const AttributeValue& choice) { return means_the_same(spec, choice, value, test_case); });
}

Shape without_trailing_ones(Shape shape) {
  while (!shape.empty() && shape.back() == 1) shape.pop_back();
  return shape;
}

bool is_same_output(const Port& port, const Shape& declared, const Shape& inferred) {
  return declared == inferred ||
         (port.may_drop_trailing_ones && without_trailing_ones(declared) == without_trailing_ones(inferred));
}

// A size with the name of an integer attribute is that attribute.
Sizes sizes_from_attributes(const Signature& signature, const Case& test_case, Sizes sizes = {}) {
  for (const auto& [name, value] : test_case.attributes) {
    if (std::holds_alternative<int64_t>(value) && std::ranges::count(signature.names(), name) != 0)
      sizes.named[name] = std::get<int64_t>(value);
  }
  return sizes;
}

std::optional<std::string> tensor_refusal(const Kernel& kernel, const Argument& argument, const Slot& slot) {
  if (slot.has_value() != argument.is_present())
    return fmt::format("the kernel {} {}", slot ? "does not take" : "needs", argument.name);
  if (!slot) return std::nullopt;
  if (slot->dtype != argument.dtype)
    return fmt::format("{} is {}, and the kernel takes {}", argument.name, name_of(slot->dtype),
                       name_of(argument.dtype));
  if (slot->rank() > kMaxRank || slot->size() > kMaxElements)
    return argument.name + " is larger than warpcheck's limits";
  const int64_t alignment = kernel.contract.alignments[argument.parameter];
  if (slot->offset % alignment != 0) return fmt::format("{} is not aligned to {} bytes", argument.name, alignment);
  if (kernel.contract.non_empty && slot->size() == 0) return argument.name + " is empty, which the contract rules out";
  if (slot->strides.empty()) return std::nullopt;
  const bool is_written = kernel.binding.parameters[argument.parameter].direction != Direction::In;
  if (is_written && is_expanded(*slot)) return argument.name + " is written, so none of its strides can be 0";
  const Views views = kernel.contract.views[argument.parameter];
  if (views == Views::Dense || (views == Views::PaddedRows && !is_row_strided(*slot))) {
    return fmt::format("{} has the strides {}, and the contract has no .strided({})", argument.name,
                       format_shape(slot->strides), argument.parameter);
  }
  return view_fault(*slot);
}

std::optional<std::string> in_place_refusal(const Kernel& kernel, const Case& test_case) {
  std::set<size_t> overwritten;
  for (const auto& [output, input] : test_case.in_place) {
    const Argument& from = kernel.inputs.at(input);
    const Argument& to = kernel.outputs.at(output);
    if (std::ranges::count(kernel.contract.in_place, std::pair(from.parameter, to.parameter)) == 0) {
      return fmt::format("{} overwrites {}, and the contract has no .in_place({}, {})", to.name, from.name,
                         from.parameter, to.parameter);
    }
    if (!overwritten.insert(input).second) return "two outputs overwrite " + from.name;
    const Tensor& a = test_case.input(input);
    const Tensor& b = test_case.output(output);
    if (a.offset != b.offset || a.strides != b.strides)
      return fmt::format("{} overwrites {}, but has another offset or other strides", to.name, from.name);
  }
  return std::nullopt;
}

}  // namespace

bool Kernel::has_clause(std::string_view clause) const {
  return std::ranges::count(binding.clauses, clause, &ClauseText::name) != 0;
}

std::optional<size_t> Kernel::overwritten_input(size_t output) const {
  const auto input = std::ranges::find(inputs, outputs[output].parameter, &Argument::parameter);
  return outputs[output].is_present() && input != inputs.end() ? std::optional<size_t>(input - inputs.begin())
                                                               : std::nullopt;
}

std::optional<size_t> Kernel::overwritten_input(const Case& test_case, size_t output) const {
  const auto shared = test_case.in_place.find(output);
  return shared != test_case.in_place.end() ? shared->second : overwritten_input(output);
}

bool Kernel::leaves_order_open(const Case& test_case) const {
  return op != nullptr && op->is_unordered && !has_clause("reference") && op->is_unordered(test_case);
}

Case Kernel::blank_case() const {
  Case blank;
  const auto slot = [](const Argument& argument) {
    return argument.is_present() ? Slot(Tensor{argument.dtype, {}, 0, {}}) : std::nullopt;
  };
  for (const Argument& input : inputs) blank.inputs.push_back(slot(input));
  for (const Argument& output : outputs) blank.outputs.push_back(slot(output));
  for (const AttributeSpec& spec : attributes) {
    if (spec.has_default) blank.attributes[spec.name] = spec.fallback;
  }
  for (const auto& [attribute, limit] : contract.attributes)
    blank.attributes[attribute] = limit.choices.empty() ? limit.lo : limit.choices[0];
  return blank;
}

bool Kernel::fit_outputs(Case& test_case, const Sizes& known) const {
  const std::optional<Shapes> inferred = op != nullptr ? op->infer(test_case) : std::nullopt;
  if (op != nullptr && !inferred) return false;
  const Sizes sizes = contract.signature ? sizes_from_attributes(*contract.signature, test_case, known) : Sizes{};
  size_t pattern = 0;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!test_case.has_output(i)) continue;
    Tensor& output = *test_case.outputs[i];
    const std::optional<Shape> declared =
        contract.signature ? contract.signature->outputs()[pattern++].evaluate(sizes) : std::nullopt;
    if (!inferred && !declared) return false;
    set_shape(output, !inferred || (declared && is_same_output(op->outputs[i], *declared, (*inferred)[i]))
                          ? *declared
                          : (*inferred)[i]);
    const std::optional<size_t> input = overwritten_input(test_case, i);
    if (!input) continue;
    output.offset = test_case.input(*input).offset;
    if (output.shape == test_case.input(*input).shape) output.strides = test_case.input(*input).strides;
  }
  return true;
}

std::optional<Sizes> Kernel::sizes_of(const Case& test_case) const {
  if (!contract.signature) return std::nullopt;
  std::vector<const Shape*> shapes;
  for (const auto* side : {&test_case.inputs, &test_case.outputs}) {
    for (const Slot& slot : *side) {
      if (slot) shapes.push_back(&slot->shape);
    }
  }
  return contract.signature->match(shapes, sizes_from_attributes(*contract.signature, test_case));
}

Sizes Kernel::input_sizes(const Case& test_case) const {
  if (!contract.signature) return {};
  std::vector<const Shape*> shapes;
  for (const Slot& slot : test_case.inputs) {
    if (slot) shapes.push_back(&slot->shape);
  }
  return contract.signature->match(shapes, sizes_from_attributes(*contract.signature, test_case)).value_or(Sizes{});
}

int64_t Kernel::work(const Case& test_case) const {
  // A product's inner loop is far cheaper, for each step, than touching an element.
  constexpr int64_t kStepsPerElement = 8;
  int64_t largest = 0;
  for (const auto* side : {&test_case.inputs, &test_case.outputs}) {
    for (const Slot& slot : *side) {
      if (!slot) continue;
      // An empty tensor's other axes may still set the size of a grid.
      Shape shape = slot->shape;
      std::ranges::replace(shape, 0, 1);
      largest = std::max(largest, element_count(shape));
    }
  }
  if (largest > kMaxElements) return largest;
  if (op != nullptr) return std::max(largest, op->work ? op->work(test_case) / kStepsPerElement : 0);
  // The user's own operator may loop over every named size, as a matrix product does.
  Shape all;
  for (const auto& [size_name, size] : sizes_of(test_case).value_or(Sizes{}).named) all.push_back(size);
  return std::max(largest, std::min(element_count(all) / kStepsPerElement, largest * 64));
}

std::optional<std::string> Kernel::shape_refusal(const Case& test_case) const {
  const std::optional<Shapes> inferred = op != nullptr ? op->infer(test_case) : std::nullopt;
  if (op != nullptr && !inferred)
    return fmt::format("the shapes {} and the attributes do not fit {}", format_shapes(test_case), op_name);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!test_case.has_output(i)) continue;
    const Shape& shape = test_case.output(i).shape;
    if (inferred && !is_same_output(op->outputs[i], shape, (*inferred)[i])) {
      return fmt::format("{} is {}, but {} gives {}", outputs[i].name, format_shape(shape), op_name,
                         format_shape((*inferred)[i]));
    }
    const std::optional<size_t> input = overwritten_input(test_case, i);
    if (input && test_case.input(*input).shape != shape)
      return fmt::format("{} is computed in place, but its shape is not that of {}", outputs[i].name,
                         inputs[*input].name);
  }
  if (!contract.signature) return std::nullopt;
  const std::optional<Sizes> sizes = sizes_of(test_case);
  if (!sizes) {
    return fmt::format(R"(the shapes {} -> {} do not fit .shapes("{}"))", format_shapes(test_case),
                       test_case.has_output(0) ? format_shape(test_case.output(0).shape) : "nothing",
                       contract.signature->text());
  }
  for (const auto& [size_name, limit] : contract.sizes) {
    const int64_t size = sizes->named.at(size_name);
    if (!limit.admits(size, *sizes)) return fmt::format("{} is {}, outside {}", size_name, size, limit.clauses);
  }
  return std::nullopt;
}

std::optional<std::string> Kernel::attribute_refusal(const Case& test_case) const {
  for (const AttributeSpec& spec : attributes) {
    const auto given = test_case.attributes.find(spec.name);
    const auto limit = contract.attributes.find(spec.name);
    const bool is_limited = limit != contract.attributes.end();
    if (spec.kind == AttributeSpec::Kind::Ignored ||
        (!is_limited && (binding.takes_attributes || given == test_case.attributes.end())))
      continue;
    const AttributeValue value = given != test_case.attributes.end() ? given->second : spec.implied(test_case);
    if (is_limited) {
      if (!is_within(limit->second, spec, value, test_case))
        return fmt::format("{} is {}, outside {}", spec.name, format_attribute(value), limit->second.clause);
    } else if (!means_the_same(spec, value, spec.implied != nullptr ? spec.implied(test_case) : spec.fallback,
                               test_case)) {
      return fmt::format("{} is {}, and the kernel takes only the default", spec.name, format_attribute(value));
    }
  }
  return std::nullopt;
}

std::optional<std::string> Kernel::layout_refusal(const Case& test_case) const {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (auto why = tensor_refusal(*this, inputs[i], test_case.inputs.at(i))) return why;
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (auto why = tensor_refusal(*this, outputs[i], test_case.outputs.at(i))) return why;
  }
  for (const AttributeSpec& spec : attributes) {
    const bool is_required = spec.implied == nullptr && spec.kind != AttributeSpec::Kind::Ignored;
    if (is_required && !test_case.has(spec.name)) return fmt::format("the case has no attribute '{}'", spec.name);
  }
  if (auto why = in_place_refusal(*this, test_case)) return why;
  if (auto why = shape_refusal(test_case)) return why;
  return attribute_refusal(test_case);
}

std::optional<std::string> Kernel::value_refusal(const Case& test_case) const {
  for (size_t input = 0; input < inputs.size(); ++input) {
    if (!inputs[input].is_present() || contract.values[inputs[input].parameter].is_open()) continue;
    const ValueLimit& limit = contract.values[inputs[input].parameter];
    const Tensor& tensor = test_case.input(input);
    for (int64_t i = 0, count = tensor.size(); i < count; ++i) {
      if (limit.admits(tensor.dtype, tensor.bits(i))) continue;
      return fmt::format("{} holds {}, outside {}", inputs[input].name, format_value(tensor.dtype, tensor.bits(i)),
                         limit.clauses);
    }
  }
  if (op != nullptr && op->is_valid && !op->is_valid(test_case))
    return "an index is out of range, which is an error for " + op_name;
  return std::nullopt;
}

std::optional<std::string> Kernel::refusal(const Case& test_case) const {
  if (auto why = layout_refusal(test_case)) return why;
  return value_refusal(test_case);
}

}  // namespace warpcheck
