// One definition holds all that is known of an operator: its tensors, attributes, shapes, reference and bound.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "reference/attribute_spec.hpp"
#include "reference/expected.hpp"
#include "reference/lines.hpp"
#include "reference/shape_source.hpp"
#include "reference/type_set.hpp"

namespace warpcheck {

// One input or output.
struct Port {
  std::string name;
  TypeSet types = kAnyType;
  int like = -1;         // the input whose type it shares
  bool loosely = false;  // it need only be a float if that input is, and an integer if that one is
  bool is_optional = false;
  bool may_drop_trailing_ones = false;  // a row statistic may be [rows] as well as [rows, 1]

  // Each gives a changed copy: Port{"C", kNumbers}.typed_as(0).optional().
  Port optional() const;
  Port typed_as(size_t input) const;
  Port loosely_typed_as(size_t input) const;
};

using Shapes = std::vector<Shape>;

// What .keeps_nan_bits() can ask of an operator.
enum class NanBits : uint8_t {
  Unspecified,
  Payload,  // a NaN result has the payload of a NaN operand
  Copied,   // it has exactly the oracle's bits
};

// What an operator multiplies, and so which of .products<T>() and .tf32() can apply to it.
enum class Multiplies : uint8_t { Nothing, Elements, Matrices };

struct Operator {
  std::string name;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<AttributeSpec> attributes = {};
  std::string bound = {};  // for the manual: the error that is accepted
  std::string edges = {};  // for the manual: what happens at NaN, Inf, zero and empty inputs

  int64_t min_rank = 0;  // of the first input
  int64_t max_rank = kMaxRank;
  bool is_elementwise = false;
  bool only_broadcasts = false;  // its one output has the shape that its inputs broadcast to, and any such will do
  bool spares_unwanted = false;  // it does no work for elements that Expected::is_wanted() rules out
  NanBits nan_bits = NanBits::Unspecified;
  Multiplies multiplies = Multiplies::Nothing;
  // The shape of every input, present or not.
  std::function<Shapes(ShapeSource&)> draw_shapes = {};
  // The shape of every output; nothing if the inputs' shapes or the attributes do not fit.
  std::function<std::optional<Shapes>(const Case&)> infer = {};
  // `expected` has an entry for each output, which is empty for one that is left out.
  std::function<void(const Case&, std::span<Expected> expected)> evaluate = {};

  // The rest are optional.
  // How many element operations a case takes, beyond touching each element.
  std::function<int64_t(const Case&)> work = {};
  // Makes inputs valid, as indices must be, and says whether they are.
  std::function<void(Case&)> prepare = {};
  std::function<bool(const Case&)> is_valid = {};
  // Moves generated values to where the result is defined. Most cases get this, not all.
  std::function<void(Case&)> favour = {};
  // Whether the operator leaves the order of its outputs open, and what then puts a kernel's in the oracle's order.
  std::function<bool(const Case&)> is_unordered = {};
  std::function<void(const Case&, std::vector<Slot>& outputs)> arrange = {};
  // For .any_tie(): puts the oracle's index in the place of each that a kernel has rightly chosen among equal values.
  std::function<void(const Case&, const Numerics&, std::vector<Slot>& outputs)> settle_ties = {};
  // Where the only output is an index: all that .any_tie() accepts for each of its elements.
  std::function<std::vector<std::vector<int64_t>>(const Case&, const Numerics&)> tied_indices = {};

  const AttributeSpec* attribute(std::string_view attribute_name) const;
};

}  // namespace warpcheck
