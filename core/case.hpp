// A case: the attributes, inputs and layout of one call to a kernel.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/stretch.hpp"
#include "core/tensor.hpp"

namespace warpcheck {

// An integer, a float, a string or a list of integers, as in ONNX.
using AttributeValue = std::variant<int64_t, double, std::string, std::vector<int64_t>>;
using AttributeMap = std::map<std::string, AttributeValue, std::less<>>;

std::string format_attribute(const AttributeValue& value);
// The value of an integer or a float.
std::optional<double> number_in(const AttributeValue& value);

// A tensor's place among an operator's inputs or outputs; empty if an optional one is left out.
using Slot = std::optional<Tensor>;

inline constexpr int64_t kMostEarlierCalls = 4096;

// All that a kernel is given. The same type is generated, run, judged, shrunk and saved.
struct Case {
  AttributeMap attributes;  // with the defaults filled in
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
  uint64_t schedule = 0;                   // seeds the order of blocks, warps and lanes; 0 is ascending
  std::map<size_t, size_t> in_place = {};  // outputs that share a buffer with an input, and those inputs
  // The calls that a fresh process makes before this one, in order. They have none of their own.
  std::vector<Case> earlier_calls = {};
  // With any, the kernel is given the large case that they make of this one. See stretching.hpp.
  std::vector<Stretch> stretches = {};

  bool has_input(size_t index) const { return index < inputs.size() && inputs[index].has_value(); }
  bool has_output(size_t index) const { return index < outputs.size() && outputs[index].has_value(); }
  const Tensor& input(size_t index) const { return inputs.at(index).value(); }
  Tensor& input(size_t index) { return inputs.at(index).value(); }
  const Tensor& output(size_t index) const { return outputs.at(index).value(); }

  bool has(std::string_view attribute) const { return attributes.contains(attribute); }
  int64_t integer(const std::string& attribute) const { return std::get<int64_t>(attributes.at(attribute)); }
  double real(const std::string& attribute) const { return std::get<double>(attributes.at(attribute)); }
  const std::string& text(const std::string& attribute) const {
    return std::get<std::string>(attributes.at(attribute));
  }
  const Shape& list(const std::string& attribute) const { return std::get<Shape>(attributes.at(attribute)); }

  // The element count of the largest input.
  int64_t largest_input() const {
    int64_t largest = 0;
    for (const Slot& slot : inputs) {
      if (slot) largest = std::max(largest, slot->size());
    }
    return largest;
  }

  // Several times as quick as std::swap, which moves each member three times.
  void swap(Case& other) noexcept;

  bool operator==(const Case&) const = default;
  void fields(auto& visit) { visit(attributes, inputs, outputs, schedule, in_place, earlier_calls, stretches); }
};

// The layout of the case's last call: its inputs have no bytes.
Case without_values(const Case& test_case);

// All the calls of a case, in order, each as a case of its own.
std::vector<Case> calls_of(Case test_case);
// The reverse. There must be a call.
Case sequence_of(std::vector<Case> calls);
// The case as far as its earlier call with this index, or all of it if there is no index.
Case ending_at(Case test_case, std::optional<int64_t> earlier_call);

// Equal calls in a row.
struct RepeatedCall {
  const Case& call;
  int64_t first;  // the index of the first
  int64_t count;
};
std::vector<RepeatedCall> repeats_in(const std::vector<Case>& calls);

// The inputs' shapes, such as "[2, 3], [3]".
std::string format_shapes(const Case& test_case);

// What a fixture says of one output, in place of the oracle.
struct Stated {
  std::optional<Tensor> data;
  std::optional<double> tolerance;  // absolute
  double relative_tolerance = 0;    // added to it, as a share of the expected value
  bool allow_nan = true;

  void fields(auto& visit) { visit(data, tolerance, relative_tolerance, allow_nan); }
};

}  // namespace warpcheck
