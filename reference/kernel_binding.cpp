// Matches a binding's parameters and clauses with its operator.
#include <fmt/core.h>

#include "core/error.hpp"
#include "core/text.hpp"
#include "reference/kernel.hpp"
#include "reference/registry.hpp"

namespace warpcheck {
namespace {

std::string list_ports(const std::vector<Port>& ports) {
  std::vector<std::string> names;
  for (const Port& port : ports) names.push_back(port.is_optional ? '[' + port.name + ']' : port.name);
  return join(names, ", ");
}

// Deals the parameters out to inputs and outputs. A None skips an input while there are any left, and then an output.
void deal_parameters(Kernel& kernel) {
  const std::vector<Parameter>& parameters = kernel.binding.parameters;
  bool past_inputs = false;
  for (int i = 0; i < std::ssize(parameters); ++i) {
    const auto [direction, dtype] = parameters[i];
    if (direction == Direction::None) {
      if (kernel.op == nullptr)
        throw Error("None skips a tensor of a built-in operator; this one has only the tensors that it lists");
      (past_inputs || kernel.inputs.size() == kernel.op->inputs.size() ? kernel.outputs : kernel.inputs).emplace_back();
      continue;
    }
    if (direction != Direction::Out && past_inputs)
      throw Error(fmt::format("parameter {} is an input, but inputs come before outputs", i));
    if (direction != Direction::Out) kernel.inputs.push_back({fmt::format("in{}", kernel.inputs.size()), i, dtype});
    if (direction != Direction::In) kernel.outputs.push_back({fmt::format("out{}", kernel.outputs.size()), i, dtype});
    past_inputs |= direction == Direction::Out;
  }
}

int64_t count_present(const std::vector<Argument>& arguments) {
  return std::ranges::count_if(arguments, &Argument::is_present);
}

void match_ports(const Kernel& kernel, std::vector<Argument>& arguments, const std::vector<Port>& ports) {
  const Operator& op = *kernel.op;
  bool fits = arguments.size() <= ports.size();
  for (size_t i = 0; fits && i < ports.size(); ++i)
    fits = ports[i].is_optional || (i < arguments.size() && arguments[i].is_present());
  if (!fits) {
    throw Error(fmt::format("wrong number of tensors: {} takes ({}) -> ({}), but the launcher has {} and {}", op.name,
                            list_ports(op.inputs), list_ports(op.outputs),
                            count_of(count_present(kernel.inputs), "input"),
                            count_of(count_present(kernel.outputs), "output")));
  }
  arguments.resize(ports.size());
  for (size_t i = 0; i < ports.size(); ++i) {
    const Port& port = ports[i];
    Argument& argument = arguments[i];
    argument.name = port.name;
    if (!argument.is_present()) continue;
    if ((port.types & types(argument.dtype)) == 0) {
      throw Error(fmt::format("{} of {} is {}, but it can only be: {}", port.name, op.name, name_of(argument.dtype),
                              format_types(port.types)));
    }
    if (port.like < 0 || !kernel.inputs[port.like].is_present()) continue;
    const Argument& model = kernel.inputs[port.like];
    if (port.loosely ? is_float(model.dtype) != is_float(argument.dtype) : model.dtype != argument.dtype) {
      throw Error(fmt::format("{} of {} is {}, but it must match {}, which is {}", port.name, op.name,
                              name_of(argument.dtype), model.name, name_of(model.dtype)));
    }
  }
}

void check_signature(const Kernel& kernel) {
  const std::optional<Signature>& signature = kernel.contract.signature;
  if (!signature) {
    if (kernel.op == nullptr)
      throw Error(R"x(a kernel with no built-in operator needs its shapes, such as .shapes("(n)->(n)"))x");
    return;
  }
  if (std::ssize(signature->inputs()) != count_present(kernel.inputs) ||
      std::ssize(signature->outputs()) != count_present(kernel.outputs)) {
    throw Error(fmt::format(R"(wrong number of tensors: .shapes("{}") has {} and {}, but the launcher has {} and {})",
                            signature->text(), count_of(std::ssize(signature->inputs()), "input"),
                            count_of(std::ssize(signature->outputs()), "output"), count_present(kernel.inputs),
                            count_present(kernel.outputs)));
  }
}

// The binding's own attribute takes its type from its values: float if any is one.
AttributeSpec own_attribute(const std::string& name, const AttributeLimit& limit) {
  AttributeSpec spec{name, limit.choices.empty() ? limit.lo : limit.choices[0]};
  const auto is_real = [](const AttributeValue& value) { return std::holds_alternative<double>(value); };
  if (number_in(spec.fallback) && (is_real(limit.hi) || std::ranges::any_of(limit.choices, is_real)))
    spec.fallback = *number_in(spec.fallback);
  spec.has_default = false;
  return spec;
}

void match_attribute(Kernel& kernel, const std::string& name, AttributeLimit& limit) {
  if (kernel.op == nullptr || kernel.op->attribute(name) == nullptr) {
    if (kernel.op != nullptr && limit.clause.starts_with(".attribute(")) {
      std::vector<std::string> names;
      for (const AttributeSpec& spec : kernel.op->attributes) names.push_back(spec.name);
      throw Error(fmt::format("{}: {} has no such attribute; it has {}.{}", limit.clause, kernel.op_name,
                              names.empty() ? "none" : join(names, ", "), suggestion(name, names)));
    }
    kernel.attributes.push_back(own_attribute(name, limit));
  }
  const AttributeSpec& spec = *std::ranges::find(kernel.attributes, name, &AttributeSpec::name);
  const auto convert = [&](AttributeValue& value) {
    const std::optional<AttributeValue> converted = coerce(spec, value);
    if (!converted)
      throw Error(fmt::format("{}: {} is not a value of this attribute, as {} is", limit.clause,
                              format_attribute(value), format_attribute(spec.fallback)));
    value = *converted;
  };
  std::ranges::for_each(limit.choices, convert);
  if (limit.choices.empty()) convert(limit.lo), convert(limit.hi);
  if (limit.choices.empty() && !number_in(limit.lo)) throw Error(limit.clause + ": only a number has a range");
}

void match_attributes(Kernel& kernel) {
  if (kernel.op != nullptr) kernel.attributes = kernel.op->attributes;
  for (auto& [name, limit] : kernel.contract.attributes) match_attribute(kernel, name, limit);
  for (const AttributeSpec& spec : kernel.attributes) {
    if (spec.kind == AttributeSpec::Kind::Ignored) kernel.contract.attributes.erase(spec.name);
    const bool is_required = !spec.has_default && spec.implied == nullptr && spec.kind != AttributeSpec::Kind::Ignored;
    if (is_required && !kernel.binding.takes_attributes && !kernel.contract.attributes.contains(spec.name)) {
      throw Error(fmt::format(
          R"({} needs the attribute '{}': pin it, as in .attribute("{}", {}), or give the launcher a last parameter `const warpcheck::Attributes&`)",
          kernel.op_name, spec.name, spec.name, format_attribute(spec.fallback)));
    }
  }
}

// A callback takes the inputs that the launcher has, and `.reference` and `.check` then take its outputs.
void check_callback(const Kernel& kernel, const ClauseText& clause) {
  const bool takes_outputs = clause.name == "reference" || clause.name == "check";
  if (!takes_outputs && clause.name != "where" && clause.name != "prepare" && clause.name != "setup") return;
  std::vector<Argument> wanted = clause.name == "setup" ? std::vector<Argument>{} : kernel.inputs;
  std::erase_if(wanted, [](const Argument& argument) { return !argument.is_present(); });
  const size_t input_count = wanted.size();
  if (takes_outputs) std::ranges::copy_if(kernel.outputs, std::back_inserter(wanted), &Argument::is_present);
  std::vector<Parameter> given = clause.callback_parameters;
  std::erase_if(given, [](const Parameter& parameter) { return parameter.direction == Direction::None; });
  if (given.size() > wanted.size() || (takes_outputs && given.size() != wanted.size())) {
    throw Error(fmt::format(".{}: wrong number of tensors: the function takes {}, but there are {} and {}", clause.name,
                            given.size(), count_of(static_cast<int64_t>(input_count), "input"),
                            count_of(static_cast<int64_t>(wanted.size() - input_count), "output")));
  }
  for (size_t i = 0; i < given.size(); ++i) {
    const bool is_result = clause.name == "reference" && i >= input_count;
    if (is_result && given[i].direction == Direction::In)
      throw Error(fmt::format(".reference: {} is an output, so it must be a HostOut", wanted[i].name));
    if (!is_result && given[i].dtype != wanted[i].dtype) {
      throw Error(fmt::format(".{}: {} is {}, but the function takes it as {}", clause.name, wanted[i].name,
                              name_of(wanted[i].dtype), name_of(given[i].dtype)));
    }
  }
}

void check_nan_bits(const Kernel& kernel) {
  const auto reference = std::ranges::find(kernel.binding.clauses, "reference", &ClauseText::name);
  if (reference == kernel.binding.clauses.end()) {
    if (kernel.op == nullptr || kernel.op->nan_bits == NanBits::Unspecified)
      throw Error(".keeps_nan_bits(): " + kernel.op_name + " does not say which NaN it gives; a .reference() can");
    return;
  }
  auto result = reference->callback_parameters.rbegin();
  for (auto output = kernel.outputs.rbegin(); output != kernel.outputs.rend(); ++output) {
    if (!output->is_present()) continue;
    while (result->direction == Direction::None) ++result;
    if ((result++)->dtype != output->dtype && is_float(output->dtype)) {
      throw Error(fmt::format(".keeps_nan_bits(): the .reference() must write {} as {}, to give its bits", output->name,
                              name_of(output->dtype)));
    }
  }
}

}  // namespace

Kernel::Kernel(const BindingText& text)
    : binding(text), contract(text), op_name(text.op.empty() ? kNoOperator : text.op), op(find_operator(text.op)) {
  if (!text.op.empty() && !judges_values()) {
    throw Error(unknown_operator(text.op) +
                " `warpcheck ops` lists the built-in ones; your own needs a .reference() or a .check().");
  }
  if (std::ranges::count(text.clauses, "reference", &ClauseText::name) > 1)
    throw Error(".reference: a binding has only one");
  deal_parameters(*this);
  if (op != nullptr) {
    match_ports(*this, inputs, op->inputs);
    match_ports(*this, outputs, op->outputs);
  }
  check_signature(*this);
  match_attributes(*this);
  for (const ClauseText& clause : binding.clauses) check_callback(*this, clause);
  if (contract.keeps_nan_bits) check_nan_bits(*this);
}

Kernel Kernel::from(const BindingText& binding) {
  try {
    return Kernel(binding);
  } catch (const Error& error) {
    throw Error(fmt::format("kernel '{}': {}", name_of(binding), error.what()));
  }
}

std::optional<AttributeValue> coerce(const AttributeSpec& spec, const AttributeValue& value) {
  if (spec.kind == AttributeSpec::Kind::Ignored) return value;
  AttributeValue result = value;
  const auto* integer = std::get_if<int64_t>(&value);
  const auto* real = std::get_if<double>(&value);
  const auto* list = std::get_if<Shape>(&value);
  if (integer != nullptr && std::holds_alternative<double>(spec.fallback)) result = static_cast<double>(*integer);
  if (integer != nullptr && std::holds_alternative<Shape>(spec.fallback)) result = Shape{*integer};
  if (std::holds_alternative<int64_t>(spec.fallback)) {
    if (real != nullptr && *real == std::trunc(*real) && std::abs(*real) < 0x1p53) result = static_cast<int64_t>(*real);
    if (list != nullptr && list->size() == 1) result = list->front();
  }
  if (result.index() != spec.fallback.index() ||
      (!spec.allowed.empty() && std::ranges::count(spec.allowed, result) == 0))
    return std::nullopt;
  return result;
}

}  // namespace warpcheck
