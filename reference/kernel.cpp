// A kernel's cases: their tensors, their sizes and their cost.
#include "reference/kernel.hpp"

#include <algorithm>

#include "core/contract/clause.hpp"
#include "core/view.hpp"
#include "reference/structure_work.hpp"

namespace warpcheck {
namespace {

// A product's inner loop is far cheaper, for each step, than touching an element.
constexpr int64_t kLoopStepsPerElement = 8;
// The product of all of a signature's sizes may be far more than the user's operator loops over.
constexpr int64_t kMostOwnWorkPerElement = 64;

Shape without_trailing_ones(Shape shape) {
  while (!shape.empty() && shape.back() == 1) shape.pop_back();
  return shape;
}

// A size with the name of an integer attribute is that attribute.
Sizes sizes_from_attributes(const Signature& signature, const Case& test_case, Sizes sizes = {}) {
  for (const auto& [name, value] : test_case.attributes) {
    const auto* integer = std::get_if<int64_t>(&value);
    if (integer != nullptr && std::ranges::count(signature.names(), name) != 0) sizes.named[name] = *integer;
  }
  return sizes;
}

// The sizes that give the inputs' shapes, and these outputs'.
std::optional<Sizes> match_shapes(const Signature& signature, const Case& test_case, std::span<const Slot> outputs) {
  thread_local std::vector<const Shape*> shapes;  // keeps its room from case to case
  shapes.clear();
  for (const std::span<const Slot> side : {std::span(test_case.inputs), outputs}) {
    for (const Slot& slot : side) {
      if (slot) shapes.push_back(&slot->shape);
    }
  }
  return signature.match(shapes, sizes_from_attributes(signature, test_case));
}

// An empty tensor's other axes may still set the size of a grid, so a length of 0 counts as 1.
int64_t grid_for(const Shape& shape) {
  const int64_t count = element_count(shape);
  if (count != 0) return count;
  Shape filled = shape;
  std::ranges::replace(filled, 0, 1);
  return element_count(filled);
}

int64_t largest_grid_for(const std::vector<Slot>& slots) {
  int64_t largest = 0;
  for (const Slot& slot : slots) {
    if (slot) largest = std::max(largest, grid_for(slot->shape));
  }
  return largest;
}

void make_blank_slots(const std::vector<Argument>& arguments, std::vector<Slot>& slots) {
  slots.resize(arguments.size());
  for (size_t i = 0; i < slots.size(); ++i) {
    if (!arguments[i].is_present()) {
      slots[i].reset();
      continue;
    }
    Tensor& tensor = slots[i] ? *slots[i] : slots[i].emplace();
    tensor.clear(arguments[i].dtype);
  }
}

bool have_one_shape(const std::vector<Slot>& inputs) {
  const auto is_like_first = [&](const Slot& input) { return !input || input->shape == inputs.front()->shape; };
  return std::all_of(inputs.begin() + 1, inputs.end(), is_like_first);
}

// No case tells a size that only workspaces have, so it is the least that its limits allow, and never 0.
void settle_workspace_sizes(const Contract& contract, const Case& test_case, Sizes& sizes) {
  for (const auto& [name, limit] : contract.sizes) {
    if (test_case.has(name) || contract.signature->shapes_a_tensor(name)) continue;
    int64_t size = std::max<int64_t>(limit.least(sizes), 1);
    if (limit.choices) size = std::ranges::min(*limit.choices);
    for (const SizeExpression& expression : limit.factors) {
      const int64_t factor = std::max<int64_t>(expression.evaluate(sizes).value_or(1), 1);
      size += (factor - size % factor) % factor;
    }
    sizes.named[name] = size;
  }
}

}  // namespace

bool Kernel::has_clause(std::string_view clause) const {
  return std::ranges::count(binding.clauses, clause_named(clause).name, &ClauseText::name) != 0;
}

bool Kernel::leaves_order_open(const Case& test_case) const {
  if (op == nullptr || contract.has_reference) return false;
  return contract.numerics.any_tie || (op->is_unordered && op->is_unordered(test_case));
}

void Kernel::arrange(const Case& test_case, std::vector<Slot>& results) const {
  if (op->is_unordered && op->is_unordered(test_case)) op->arrange(test_case, results);
  if (contract.numerics.any_tie) op->settle_ties(test_case, contract.numerics, results);
}

Case Kernel::blank_case() const {
  Case blank;
  make_blank(blank);
  return blank;
}

// Every member is named, so that a new one does not compile until it is cleared too.
void Kernel::make_blank(Case& test_case) const {
  auto& [values, input_slots, output_slots, schedule, in_place, earlier_calls, stretches] = test_case;
  if (!values.empty()) values.clear();
  for (const AttributeSpec& spec : attributes) {
    if (spec.has_default) values[spec.name] = spec.fallback;
  }
  for (const auto& [attribute, limit] : contract.attributes) values[attribute] = limit.first();
  make_blank_slots(inputs, input_slots);
  make_blank_slots(outputs, output_slots);
  schedule = 0;
  if (!in_place.empty()) in_place.clear();
  earlier_calls.clear();
  stretches.clear();
}

bool Kernel::is_same_output(size_t output, const Shape& declared, const Shape& inferred) const {
  if (declared == inferred) return true;
  return op->outputs[output].may_drop_trailing_ones &&
         without_trailing_ones(declared) == without_trailing_ones(inferred);
}

bool Kernel::fit_outputs(Case& test_case, const Sizes& known) const {
  const bool keeps_shape = op != nullptr && op->only_broadcasts && have_one_shape(test_case.inputs);
  if (!keeps_shape || !test_case.output(0).strides.empty()) return infer_outputs(test_case, known);
  test_case.outputs[0]->shape = test_case.input(0).shape;
  place_on_overwritten_input(test_case, 0);
  return true;
}

void Kernel::place_on_overwritten_input(Case& test_case, size_t output) const {
  const std::optional<size_t> overwritten = overwritten_input(test_case, output);
  if (!overwritten) return;
  const Tensor& input = test_case.input(*overwritten);
  Tensor& tensor = *test_case.outputs[output];
  tensor.offset = input.offset;
  if (tensor.shape == input.shape) tensor.strides = input.strides;
}

bool Kernel::infer_outputs(Case& test_case, const Sizes& known) const {
  std::optional<Shapes> inferred = op != nullptr ? op->infer(test_case) : std::nullopt;
  if (op != nullptr && !inferred) return false;
  std::optional<Sizes> with_attributes;
  if (contract.signature && !test_case.attributes.empty())
    with_attributes = sizes_from_attributes(*contract.signature, test_case, known);
  const Sizes& sizes = with_attributes ? *with_attributes : known;
  size_t pattern = 0;  // a signature lists only the outputs that are present
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!test_case.has_output(i)) continue;
    std::optional<Shape> shape;
    const bool may_differ_from_inferred = op == nullptr || op->outputs[i].may_drop_trailing_ones;
    if (contract.signature && may_differ_from_inferred) shape = contract.signature->outputs()[pattern].evaluate(sizes);
    ++pattern;
    // Where the signature and the operator disagree, the operator's shape stands, and the case will be refused.
    if (inferred && (!shape || !is_same_output(i, *shape, (*inferred)[i]))) shape = std::move((*inferred)[i]);
    if (!shape) return false;
    set_shape(*test_case.outputs[i], std::move(*shape));
    place_on_overwritten_input(test_case, i);
  }
  return true;
}

std::optional<Sizes> Kernel::sizes_of(const Case& test_case) const {
  if (!contract.signature) return std::nullopt;
  std::optional<Sizes> sizes = match_shapes(*contract.signature, test_case, test_case.outputs);
  if (sizes && !workspaces.empty()) settle_workspace_sizes(contract, test_case, *sizes);
  return sizes;
}

std::optional<std::vector<Tensor>> Kernel::workspaces_for(const Case& test_case) const {
  std::vector<Tensor> tensors;
  if (workspaces.empty()) return tensors;
  const std::optional<Sizes> sizes = sizes_of(test_case);
  if (!sizes) return std::nullopt;
  for (size_t i = 0; i < workspaces.size(); ++i) {
    std::optional<Shape> shape = contract.signature->workspaces()[i].evaluate(*sizes);
    if (!shape) return std::nullopt;
    tensors.push_back({.dtype = workspaces[i].dtype, .shape = std::move(*shape)});
  }
  return tensors;
}

Sizes Kernel::input_sizes(const Case& test_case) const {
  if (!contract.signature) return {};
  return match_shapes(*contract.signature, test_case, {}).value_or(Sizes{});
}

int64_t Kernel::work(const Case& test_case) const {
  const int64_t largest = std::max(largest_grid_for(test_case.inputs), largest_grid_for(test_case.outputs));
  if (largest > kMaxElements) return largest;
  if (op != nullptr) {
    const int64_t steps = op->work ? op->work(test_case) : 0;
    return std::max(largest, steps / kLoopStepsPerElement);
  }
  // The user's own operator may loop over every named size, as a matrix product does.
  const Sizes sizes = sizes_of(test_case).value_or(Sizes{});
  Shape loops;
  for (const auto& [size_name, size] : sizes.named) loops.push_back(size);
  const int64_t dense =
      std::clamp(element_count(loops) / kLoopStepsPerElement, largest, largest * kMostOwnWorkPerElement);
  const StructureWork indirect = structure_work(*this, test_case, sizes);
  return std::max(dense,
                  std::min(std::max(indirect.gathered, indirect.loop_steps / kLoopStepsPerElement), kMaxElements));
}

}  // namespace warpcheck
