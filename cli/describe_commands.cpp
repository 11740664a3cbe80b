// list and ops.
#include <fmt/core.h>

#include "cli/commands.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "reference/registry.hpp"

namespace warpcheck {
namespace {

std::string list_arguments(const std::vector<Argument>& arguments) {
  std::vector<std::string> parts;
  for (const Argument& argument : arguments) {
    if (argument.is_present()) parts.push_back(fmt::format("{}: {}", argument.name, name_of(argument.dtype)));
  }
  return join(parts, ", ");
}

std::string list_ports(const Operator& op, const std::vector<Port>& ports) {
  std::vector<std::string> parts;
  for (const Port& port : ports) {
    std::string type = format_types(port.types);
    if (port.like >= 0) type = (port.loosely ? "any of the kind of " : "as ") + op.inputs[port.like].name;
    parts.push_back(fmt::format("{} ({}{})", port.name, port.is_optional ? "optional; " : "", type));
  }
  return join(parts, ", ");
}

std::string list_attributes(const Operator& op) {
  std::vector<std::string> parts;
  for (const AttributeSpec& spec : op.attributes) {
    if (spec.kind == AttributeSpec::Kind::Ignored) continue;
    parts.push_back(spec.name + (spec.has_default          ? " = " + format_attribute(spec.fallback)
                                 : spec.implied != nullptr ? " (optional)"
                                                           : " (required)"));
  }
  return parts.empty() ? "none" : join(parts, ", ");
}

constexpr const char* kPageHeading = R"(# Operators

This page is the output of `warpcheck ops --markdown`. The operators are ONNX's, as of opset 24, unless one says
otherwise. ONNX inputs that only configure an operator (`axes`, `axis`, `k`) are attributes here. "Floats" are float16,
bfloat16, float32 and float64. A bound in ulps is in those of float32, or of float64 for float64 tensors, before the
last rounding to the output's type. [The oracle](oracle.md) explains the bounds.
)";

}  // namespace

int list_command(Arguments arguments) {
  arguments.session.device = DeviceChoice::Emulator;
  const Session session(arguments.session);
  for (const SelectedKernel& selected : session.kernels) {
    const Kernel& kernel = selected.kernel;
    std::string clauses;
    for (const ClauseText& clause : kernel.binding.clauses)
      clauses += clause.name == "name" ? "" : format_clause(clause);
    fmt::print("{}   {}({}) -> ({})\n", kernel.name(), kernel.binding.op, list_arguments(kernel.inputs),
               list_arguments(kernel.outputs));
    if (!clauses.empty()) fmt::print("    {}\n", clauses);
  }
  return 0;
}

int ops_command(const Arguments& arguments) {
  for (const std::string& name : arguments.operands) {
    if (find_operator(name) == nullptr) throw Error(unknown_operator(name));
  }
  if (arguments.as_markdown) fmt::print("{}", kPageHeading);
  for (const Operator& op : operators()) {
    if (!arguments.operands.empty() && std::ranges::count(arguments.operands, op.name) == 0) continue;
    fmt::print("{}{}\n{}", arguments.as_markdown ? "\n## " : "", op.name, arguments.as_markdown ? "\n" : "");
    for (const auto& [label, text] : {std::pair{"Inputs:", list_ports(op, op.inputs)},
                                      {"Outputs:", list_ports(op, op.outputs)},
                                      {"Attributes:", list_attributes(op)},
                                      {"Bound:", op.bound},
                                      {"Edges:", op.edges}}) {
      fmt::print("{} {:<{}} {}\n", arguments.as_markdown ? "-" : " ", label, arguments.as_markdown ? 0 : 11, text);
    }
  }
  return 0;
}

}  // namespace warpcheck
