#include "formats/case_text.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace warpcheck {
namespace {

constexpr int64_t kMostValuesShown = 24;

std::string nested_values(const Tensor& tensor, size_t axis, int64_t& next) {
  if (axis == tensor.shape.size()) return format_value(tensor.dtype, tensor.bits(next++));
  std::vector<std::string> parts;
  for (int64_t i = 0; i < tensor.shape[axis]; ++i) parts.push_back(nested_values(tensor, axis + 1, next));
  return '[' + join(parts, ", ") + ']';
}

// A large tensor is shown as runs of equal elements.
std::string values_text(const Tensor& tensor) {
  const int64_t count = tensor.size();
  int64_t next = 0;
  if (count == 0) return "[]";
  if (count <= kMostValuesShown) return nested_values(tensor, 0, next);
  std::vector<std::string> runs;
  while (next < count && std::ssize(runs) < kMostValuesShown / 2) {
    const int64_t first = next;
    while (next < count && tensor.bits(next) == tensor.bits(first)) ++next;
    runs.push_back(format_value(tensor.dtype, tensor.bits(first)) +
                   (next - first > 1 ? fmt::format(" x {}", next - first) : ""));
  }
  return join(runs, ", ") + (next < count ? ", ..." : "");
}

std::string layout_text(const Tensor& tensor) {
  std::vector<std::string> parts;
  if (tensor.offset != 0)
    parts.push_back(fmt::format("{} bytes past a {}-byte boundary", tensor.offset, kAllocationAlignment));
  if (!tensor.strides.empty()) parts.push_back("strides " + format_shape(tensor.strides));
  return parts.empty() ? "" : "   (" + join(parts, "; ") + ')';
}

}  // namespace

std::string describe_case(const Kernel& kernel, const Case& test_case) {
  std::string text;
  for (size_t i = 0; i < kernel.inputs.size(); ++i) {
    if (!test_case.has_input(i)) continue;
    const Tensor& input = test_case.input(i);
    text += fmt::format("{}   {}   {}{}\n", kernel.inputs[i].name, format_type(input), values_text(input),
                        layout_text(input));
  }
  for (size_t i = 0; i < kernel.outputs.size(); ++i) {
    if (!test_case.has_output(i)) continue;
    const std::string layout = test_case.in_place.contains(i)
                                   ? "   (in the buffer of " + kernel.inputs[test_case.in_place.at(i)].name + ')'
                                   : layout_text(test_case.output(i));
    if (!layout.empty())
      text += fmt::format("{}   {}{}\n", kernel.outputs[i].name, format_type(test_case.output(i)), layout);
  }
  std::vector<std::string> settings;
  const Case blank = kernel.blank_case();
  for (const auto& [name, value] : test_case.attributes) {
    if (kernel.binding.takes_attributes || !blank.has(name) || blank.attributes.at(name) != value)
      settings.push_back(name + " = " + format_attribute(value));
  }
  if (test_case.schedule != 0) settings.push_back(fmt::format("schedule {}", test_case.schedule));
  return settings.empty() ? text : text + join(settings, ", ") + '\n';
}

}  // namespace warpcheck
