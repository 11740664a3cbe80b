// Why a kernel does not admit a case. Each function gives the first reason that it finds, or nothing.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "core/view.hpp"
#include "reference/kernel.hpp"
#include "reference/structure.hpp"

namespace warpcheck {
namespace {

// Sorted and not negative. An empty list stands for every axis, unless the operator is told otherwise.
Shape canonical_axes(Shape axes, int64_t rank, const Case& test_case) {
  if (axes.empty() && test_case.integer("noop_with_empty_axes") == 0) {
    axes.resize(rank);
    std::iota(axes.begin(), axes.end(), 0);
  }
  for (int64_t& axis : axes) {
    if (axis < 0) axis += rank;
  }
  std::ranges::sort(axes);
  return axes;
}

AttributeValue canonical_attribute(const AttributeSpec& spec, const AttributeValue& value, const Case& test_case) {
  const int64_t rank = test_case.has_input(0) ? test_case.input(0).rank() : 0;
  if (spec.kind == AttributeSpec::Kind::Axes) return canonical_axes(std::get<Shape>(value), rank, test_case);
  if (spec.kind == AttributeSpec::Kind::Axis) {
    const int64_t axis = std::get<int64_t>(value);
    return axis < 0 ? axis + rank : axis;
  }
  // ONNX stores a real attribute as a float32.
  if (const auto* real = std::get_if<double>(&value)) return round_to(DType::Float32, *real);
  return value;
}

// Whether two values of an attribute mean the same for this case, as axes -1 and 1 do at rank 2.
bool means_the_same(const AttributeSpec& spec, const AttributeValue& a, const AttributeValue& b,
                    const Case& test_case) {
  return a == b || canonical_attribute(spec, a, test_case) == canonical_attribute(spec, b, test_case);
}

bool limit_admits(const AttributeLimit& limit, const AttributeSpec& spec, const AttributeValue& value,
                  const Case& test_case) {
  if (limit.is_range()) return limit.lo <= value && value <= limit.hi;
  return std::ranges::any_of(
      limit.choices, [&](const AttributeValue& choice) { return means_the_same(spec, choice, value, test_case); });
}

std::optional<std::string> one_attribute_refusal(const Kernel& kernel, const AttributeSpec& spec,
                                                 const Case& test_case) {
  if (spec.kind == AttributeSpec::Kind::Ignored) return std::nullopt;
  const auto given = test_case.attributes.find(spec.name);
  const bool is_given = given != test_case.attributes.end();
  const auto limit = kernel.contract.attributes.find(spec.name);
  if (limit != kernel.contract.attributes.end()) {
    const AttributeValue value = is_given ? given->second : spec.implied(test_case);
    if (limit_admits(limit->second, spec, value, test_case)) return std::nullopt;
    return fmt::format("{} is {}, outside {}", spec.name, format_attribute(value), limit->second.clause);
  }
  // With no clause, a launcher that reads attributes takes any value, and one that does not only the default.
  if (kernel.binding.takes_attributes || !is_given) return std::nullopt;
  const AttributeValue default_value = spec.implied != nullptr ? spec.implied(test_case) : spec.fallback;
  if (means_the_same(spec, given->second, default_value, test_case)) return std::nullopt;
  return fmt::format("{} is {}, and the kernel takes only the default", spec.name, format_attribute(given->second));
}

std::optional<std::string> strides_refusal(const Kernel& kernel, const Argument& argument, const Tensor& tensor,
                                           int64_t most_elements) {
  if (tensor.strides.empty()) return std::nullopt;
  const bool is_written = kernel.contract.parameters[argument.parameter].direction != Direction::In;
  if (is_written && is_expanded(tensor)) return argument.name + " is written, so none of its strides can be 0";
  const Views views = kernel.contract.views[argument.parameter];
  if (views == Views::Dense || (views == Views::PaddedRows && !is_row_strided(tensor))) {
    return fmt::format("{} has the strides {}, and the contract has no .strided({})", argument.name,
                       format_shape(tensor.strides), argument.parameter);
  }
  return view_fault(tensor, most_elements);
}

std::optional<std::string> tensor_refusal(const Kernel& kernel, const Argument& argument, const Slot& slot,
                                          int64_t most_elements) {
  if (slot.has_value() != argument.is_present()) {
    return fmt::format("the kernel {} {}", slot ? "does not take" : "needs", argument.name);
  }
  if (!slot) return std::nullopt;
  const Tensor& tensor = *slot;
  if (tensor.dtype != argument.dtype) {
    return fmt::format("{} is {}, and the kernel takes {}", argument.name, name_of(tensor.dtype),
                       name_of(argument.dtype));
  }
  if (tensor.rank() > kMaxRank || tensor.size() > most_elements) {
    return argument.name + " is larger than warpcheck's limits";
  }
  const int64_t alignment = kernel.contract.alignments[argument.parameter];
  const bool is_aligned = tensor.offset == 0 || tensor.offset % alignment == 0;
  if (!is_aligned) return fmt::format("{} is not aligned to {} bytes", argument.name, alignment);
  if (kernel.contract.non_empty && tensor.size() == 0) return argument.name + " is empty, which the contract rules out";
  return strides_refusal(kernel, argument, tensor, most_elements);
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
    if (overwritten.contains(input)) return "two outputs overwrite " + from.name;
    overwritten.insert(input);
    const Tensor& read = test_case.input(input);
    const Tensor& written = test_case.output(output);
    if (read.offset != written.offset || read.strides != written.strides) {
      return fmt::format("{} overwrites {}, but has another offset or other strides", to.name, from.name);
    }
  }
  return std::nullopt;
}

std::optional<std::string> signature_refusal(const Kernel& kernel, const Case& test_case, int64_t most_elements) {
  const Contract& contract = kernel.contract;
  if (!contract.signature) return std::nullopt;
  const std::optional<Sizes> sizes = kernel.sizes_of(test_case);
  if (!sizes) {
    const std::string output = test_case.has_output(0) ? format_shape(test_case.output(0).shape) : "nothing";
    return fmt::format(R"(the shapes {} -> {} do not fit .shapes("{}"))", format_shapes(test_case), output,
                       contract.signature->text());
  }
  for (const auto& [size_name, limit] : contract.sizes) {
    const int64_t size = sizes->named.at(size_name);
    if (!limit.admits(size, *sizes)) return fmt::format("{} is {}, outside {}", size_name, size, limit.clauses);
  }
  const std::optional<std::vector<Tensor>> workspaces = kernel.workspaces_for(test_case);
  if (!workspaces) return fmt::format(R"(these sizes give a workspace no shape in "{}")", contract.signature->text());
  for (size_t i = 0; i < workspaces->size(); ++i) {
    if ((*workspaces)[i].size() > most_elements)
      return kernel.workspaces[i].name + " is larger than warpcheck's limits";
  }
  return std::nullopt;
}

std::optional<std::string> clause_refusal(const Kernel& kernel, const Case& test_case) {
  if (admits_any_values(kernel)) return std::nullopt;
  const Sizes sizes = has_structure(kernel) ? named_sizes_of(kernel, test_case) : Sizes{};
  for (size_t i = 0; i < kernel.inputs.size(); ++i) {
    if (!kernel.inputs[i].is_present() || is_padded(kernel, i)) continue;
    if (auto why = input_refusal(kernel, test_case, i, sizes)) return why;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> Kernel::output_shape_refusal(const Case& test_case, OutputShapes shapes) const {
  const bool must_infer = op != nullptr && shapes == OutputShapes::Any;
  const std::optional<Shapes> inferred = must_infer ? op->infer(test_case) : std::nullopt;
  if (must_infer && !inferred) {
    return fmt::format("the shapes {} and the attributes do not fit {}", format_shapes(test_case), op_name);
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!test_case.has_output(i)) continue;
    const Shape& shape = test_case.output(i).shape;
    if (inferred && !is_same_output(i, shape, (*inferred)[i])) {
      return fmt::format("{} is {}, but {} gives {}", outputs[i].name, format_shape(shape), op_name,
                         format_shape((*inferred)[i]));
    }
    const std::optional<size_t> input = overwritten_input(test_case, i);
    if (input && test_case.input(*input).shape != shape) {
      return fmt::format("{} is computed in place, but its shape is not that of {}", outputs[i].name,
                         inputs[*input].name);
    }
  }
  return std::nullopt;
}

std::optional<std::string> Kernel::layout_refusal(const Case& test_case, int64_t most_elements) const {
  return layout_refusal(test_case, most_elements, OutputShapes::Any);
}

std::optional<std::string> Kernel::fitted_layout_refusal(const Case& test_case) const {
  return layout_refusal(test_case, kMaxElements, OutputShapes::Fitted);
}

// Each step relies on those before it: shapes can be inferred only once the tensors and attributes are all there.
std::optional<std::string> Kernel::layout_refusal(const Case& test_case, int64_t most_elements,
                                                  OutputShapes shapes) const {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (auto why = tensor_refusal(*this, inputs[i], test_case.inputs.at(i), most_elements)) return why;
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (auto why = tensor_refusal(*this, outputs[i], test_case.outputs.at(i), most_elements)) return why;
  }
  for (const AttributeSpec& spec : attributes) {
    const bool may_be_left_out = spec.implied != nullptr || spec.kind == AttributeSpec::Kind::Ignored;
    if (!may_be_left_out && !test_case.has(spec.name)) return fmt::format("the case has no attribute '{}'", spec.name);
  }
  if (auto why = in_place_refusal(*this, test_case)) return why;
  if (auto why = output_shape_refusal(test_case, shapes)) return why;
  if (auto why = signature_refusal(*this, test_case, most_elements)) return why;
  for (const AttributeSpec& spec : attributes) {
    if (auto why = one_attribute_refusal(*this, spec, test_case)) return why;
  }
  return structure_layout_refusal(*this, test_case);
}

std::optional<std::string> Kernel::value_refusal(const Case& test_case) const {
  if (auto why = clause_refusal(*this, test_case)) return why;
  if (op != nullptr && op->is_valid && !op->is_valid(test_case)) {
    return "an index is out of range, which is an error for " + op_name;
  }
  return std::nullopt;
}

std::optional<std::string> Kernel::refusal(const Case& test_case) const {
  if (auto why = layout_refusal(test_case)) return why;
  return value_refusal(test_case);
}

}  // namespace warpcheck
