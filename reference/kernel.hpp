// A binding matched with its operator: which cases it admits, and what its tensors are called.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/contract/contract.hpp"
#include "reference/operator.hpp"

namespace warpcheck {

// The operator of a binding that names none.
inline constexpr const char* kNoOperator = "Unspecified";

// One of the operator's inputs or outputs, as the kernel takes it.
struct Argument {
  std::string name;
  int parameter = -1;  // the launcher's; -1 if it is left out
  DType dtype = DType::Float32;

  bool is_present() const { return parameter >= 0; }
};

class Kernel {
 public:
  // Throws an Error that names the kernel and what is wrong with its binding.
  static Kernel from(const BindingText& binding);

  BindingText binding;
  Contract contract;
  std::string op_name;
  const Operator* op = nullptr;  // null for the user's own operator
  std::vector<Argument> inputs;
  std::vector<Argument> outputs;
  std::vector<Argument> workspaces;       // the Scratch parameters, which no case holds
  std::optional<int> stream;              // the parameter that is a Stream
  std::vector<AttributeSpec> attributes;  // the operator's and the binding's own

  const std::string& name() const { return contract.name; }
  // Throws std::logic_error for a name that is not in the clause table.
  bool has_clause(std::string_view clause) const;
  bool judges_values() const {
    return op != nullptr || contract.has_reference || contract.has_check || contract.has_matches;
  }

  // The input that this output overwrites, if it is an InOut.
  std::optional<size_t> overwritten_input(size_t output) const {
    if (!outputs[output].is_present()) return std::nullopt;
    for (size_t input = 0; input < inputs.size(); ++input) {
      if (inputs[input].parameter == outputs[output].parameter) return input;
    }
    return std::nullopt;
  }
  // The same, or the input that shares its buffer in this case.
  std::optional<size_t> overwritten_input(const Case& test_case, size_t output) const {
    const auto shared = test_case.in_place.find(output);
    return shared != test_case.in_place.end() ? shared->second : overwritten_input(output);
  }
  // Whether the outputs must be put in the oracle's order, or given its choice among ties, before they are compared.
  bool leaves_order_open(const Case& test_case) const;
  // Does that.
  void arrange(const Case& test_case, std::vector<Slot>& results) const;

  // A case with this kernel's tensors, as scalars with no bytes, and its pinned and default attributes.
  Case blank_case() const;
  // Makes any case that one, and keeps the room that its vectors have.
  void make_blank(Case& test_case) const;
  // Sets the outputs' shapes from the inputs' and the attributes. `known` gives sizes that only outputs have.
  // Returns false if no shapes follow from those.
  bool fit_outputs(Case& test_case, const Sizes& known = {}) const;
  // The values of the signature's names; nothing if there is no signature or the shapes do not fit it.
  std::optional<Sizes> sizes_of(const Case& test_case) const;
  // Those that the inputs and the attributes alone settle.
  Sizes input_sizes(const Case& test_case) const;
  // The type and shape of each workspace in that case, with no bytes. Nothing if the sizes give one no shape.
  std::optional<std::vector<Tensor>> workspaces_for(const Case& test_case) const;
  // Roughly, the element operations that the case takes.
  int64_t work(const Case& test_case) const;

  // Why the contract, leaving aside `.where` and the values of padded inputs, rules the case out.
  std::optional<std::string> refusal(const Case& test_case) const;
  // The two halves of that. The first needs no values, and the second needs a layout that is admitted.
  std::optional<std::string> layout_refusal(const Case& test_case, int64_t most_elements = kMaxElements) const;
  // The same, for a case whose shapes are as fit_outputs() left them when it returned true.
  std::optional<std::string> fitted_layout_refusal(const Case& test_case) const;
  std::optional<std::string> value_refusal(const Case& test_case) const;

 private:
  explicit Kernel(const BindingText& text);

  // Each throws an Error if the contract has its clause, and that could have no effect.
  void check_any_tie() const;
  void check_products() const;

  // fit_outputs() for any operator and any shapes.
  bool infer_outputs(Case& test_case, const Sizes& known) const;
  void place_on_overwritten_input(Case& test_case, size_t output) const;
  // Whether a shape for that output is the one that the operator infers, or may stand for it.
  bool is_same_output(size_t output, const Shape& declared, const Shape& inferred) const;
  enum class OutputShapes : uint8_t { Any, Fitted };
  std::optional<std::string> layout_refusal(const Case& test_case, int64_t most_elements, OutputShapes shapes) const;
  std::optional<std::string> output_shape_refusal(const Case& test_case, OutputShapes shapes) const;
};

// Whether the attribute has no value unless the binding pins it or reads it.
bool binding_must_give(const AttributeSpec& spec);

// The value as the attribute's type, if it is one of its values: 1 for a float becomes 1.0, and 1 for a list [1].
std::optional<AttributeValue> coerce(const AttributeSpec& spec, const AttributeValue& value);

}  // namespace warpcheck
