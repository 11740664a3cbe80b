#include "reference/registry.hpp"

#include <sys/mman.h>

#include <utility>

#include "core/text.hpp"
#include "reference/operators/families.hpp"

namespace warpcheck {
namespace {

// Faulting in and freeing small pages does not scale with threads. Room that an operator never uses costs nothing.
void reserve_large_pages(Expected& expected) {
  constexpr uintptr_t kLargePage = 2 << 20;  // bytes
  const size_t bytes = expected.value.size() * sizeof(Bound);
  if (bytes < 2 * kLargePage) return;
  expected.bounds.reserve(expected.value.size());
  char* const start = reinterpret_cast<char*>(expected.bounds.data());
  const uintptr_t skipped = -reinterpret_cast<uintptr_t>(start) % kLargePage;
  madvise(start + skipped, bytes - skipped, MADV_HUGEPAGE);  // only a hint, so a refusal does no harm
}

// Returns whether anything changed.
bool flush_subnormals(Tensor& tensor) {
  if (!is_float(tensor.dtype)) return false;
  bool changed = false;
  for (int64_t i = 0, count = tensor.size(); i < count; ++i) {
    const double value = tensor.value(i);
    const bool is_subnormal = value != 0 && std::abs(value) < smallest_normal(tensor.dtype);
    if (!is_subnormal) continue;
    tensor.set_value(i, std::copysign(0.0, value));
    changed = true;
  }
  return changed;
}

// Makes `expected` also accept the result for flushed inputs.
void accept_flushed_result(const Expected& flushed, Expected& expected) {
  const DType type = flushed.value.dtype;
  for (int64_t i = 0, count = expected.value.size(); i < count; ++i) {
    if (!expected.is_wanted(i)) continue;
    const bool is_same =
        expected.bounds.empty() && flushed.bounds.empty() && expected.value.bits(i) == flushed.value.bits(i);
    if (!is_same) expected.loosen(i, hull(expected.bound(i), flushed.bound(i)));
    // A comparison that flushes takes a subnormal for zero, and the move that follows it does not flush.
    if (is_float(type) && flushed.value.value(i) == 0) {
      const Bound subnormals = interval(0, -smallest_normal(type), smallest_normal(type));
      expected.loosen(i, hull(expected.bound(i), subnormals));
    }
  }
}

std::string without_case_or_underscores(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase(letters, '_');
  return letters;
}

// What other frameworks call our operators, without case or underscores.
constexpr std::pair<std::string_view, std::string_view> kOtherOperatorNames[] = {
    {"amax", "ReduceMax"},
    {"amin", "ReduceMin"},
    {"bmm", "MatMul"},
    {"clamp", "Clip"},
    {"embedding", "Gather"},
    {"flashattention", "Attention"},
    {"layernormbackward", "LayerNormGrad"},
    {"linear", "Gemm"},
    {"logsumexp", "ReduceLogSumExp"},
    {"mean", "ReduceMean"},
    {"permute", "Transpose"},
    {"prefixsum", "CumSum"},
    {"prod", "ReduceProd"},
    {"rope", "RotaryEmbedding"},
    {"scan", "CumSum"},
    {"sdpa", "Attention"},
    {"silu", "Swish"},
    {"sum", "ReduceSum"},
};

std::string suggestion_of_our_name(std::string_view typed) {
  const std::string letters = without_case_or_underscores(typed);
  for (const auto& [theirs, ours] : kOtherOperatorNames) {
    if (letters == theirs) return " Did you mean '" + std::string(ours) + "'?";
  }
  return "";
}

// For a name that is cut short, as LayerNorm and rms_norm are, which few edits would not mend. A gradient is another
// operator, and not a longer name for the same one.
std::string suggestion_of_full_name(std::string_view typed, const std::vector<std::string>& names) {
  constexpr size_t kShortestStem = 4;
  const std::string stem = without_case_or_underscores(typed);
  if (stem.size() < kShortestStem) return "";
  std::vector<std::string> full_names;
  for (const std::string& name : names) {
    const std::string letters = without_case_or_underscores(name);
    if (letters == stem) return " Did you mean '" + name + "'?";
    if (letters.starts_with(stem) && letters != stem + "grad") full_names.push_back(name);
  }
  return full_names.empty() ? "" : " Did you mean '" + join(full_names, "' or '") + "'?";
}

}  // namespace

const std::vector<Operator>& operators() {
  static const std::vector<Operator> all = [] {
    std::vector<Operator> list;
    for (const auto add_family : kOperatorFamilies) add_family(list);
    std::ranges::sort(list, {}, &Operator::name);
    return list;
  }();
  return all;
}

const Operator* find_operator(std::string_view name) {
  const auto found = std::ranges::find(operators(), name, &Operator::name);
  return found == operators().end() ? nullptr : &*found;
}

std::string unknown_operator(std::string_view name) {
  std::vector<std::string> names;
  for (const Operator& op : operators()) names.push_back(op.name);
  std::string hint = suggestion_of_our_name(name);
  if (hint.empty()) hint = suggestion_of_full_name(name, names);
  if (hint.empty()) hint = suggestion(name, names);
  return "unknown operator '" + std::string(name) + "'." + hint;
}

AttributeMap completed_attributes(const Operator& op, const Case& test_case) {
  AttributeMap attributes = test_case.attributes;
  for (const AttributeSpec& spec : op.attributes) {
    if (attributes.contains(spec.name)) continue;
    if (spec.has_default) attributes[spec.name] = spec.fallback;
    if (spec.implied != nullptr) attributes[spec.name] = spec.implied(test_case);
  }
  return attributes;
}

std::vector<Expected> evaluate(const Operator& op, const Case& test_case, const Numerics& numerics,
                               std::span<const Slot> results, std::vector<Expected> spare) {
  const auto evaluate_once = [&](const Case& inputs) {
    std::vector<Expected> expected = std::exchange(spare, {});
    expected.resize(op.outputs.size());
    bool has_elements = false;
    for (size_t i = 0; i < op.outputs.size(); ++i) {
      if (inputs.has_output(i)) {
        expected[i].restart(inputs.output(i));
      } else {
        expected[i] = Expected();
      }
      if (i < results.size() && results[i] && !results[i]->unknown.empty())
        expected[i].value.unknown = results[i]->unknown;
      reserve_large_pages(expected[i]);
      has_elements |= !expected[i].value.bytes.empty();
    }
    if (has_elements) op.evaluate(inputs, expected);
    return expected;
  };
  return evaluate_flushing(test_case, numerics, std::cref(evaluate_once));
}

std::vector<Expected> evaluate_flushing(const Case& test_case, const Numerics& numerics,
                                        const std::function<std::vector<Expected>(const Case&)>& evaluate_once) {
  const Arithmetic rules(test_case, numerics);
  const ArithmeticScope scope(rules);
  std::vector<Expected> expected = evaluate_once(test_case);
  if (!numerics.flush_subnormals) return expected;
  Case flushed = test_case;
  bool changed = false;
  for (Slot& input : flushed.inputs) {
    if (input) changed |= flush_subnormals(*input);
  }
  if (!changed) return expected;
  const std::vector<Expected> when_flushed = evaluate_once(flushed);
  for (size_t output = 0; output < expected.size(); ++output) {
    if (test_case.has_output(output)) accept_flushed_result(when_flushed[output], expected[output]);
  }
  return expected;
}

}  // namespace warpcheck
