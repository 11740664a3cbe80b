// What the clauses on structure allow an input to hold, once a case's sizes are known.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "reference/kernel.hpp"

namespace warpcheck {

// One byte for each element of a tensor: whether it counts. If there are none, every element does.
using ElementMask = std::span<const uint8_t>;

inline bool counts(ElementMask mask, int64_t position) { return mask.empty() || mask[position] != 0; }

// The values of an input with structure: `lo` to `hi`, which may be none, and the sentinels.
struct Domain {
  const Structure& structure;
  Integer lo;
  Integer hi;

  Integer count() const { return std::max<Integer>(hi - lo + 1, 0); }
  bool is_sentinel(Integer value) const { return std::ranges::count(structure.sentinels, value) != 0; }
  bool holds(Integer value) const { return (value >= lo && value <= hi) || is_sentinel(value); }
  bool is_offsets() const { return structure.kind == Structure::Kind::Offsets; }
  bool is_distinct() const { return structure.distinct != Structure::Distinct::No; }
};

// Whether any input has a clause on its structure.
bool has_structure(const Kernel& kernel);
// Whether no clause limits the values of any parameter.
bool admits_any_values(const Kernel& kernel);
// One that is not stated, for an input that is left out.
const Structure& structure_of(const Kernel& kernel, size_t input);
bool is_padded(const Kernel& kernel, size_t input);
// The signature's shape for an input that is present.
const ShapePattern& pattern_of(const Kernel& kernel, size_t input);
inline bool mentions(const SizeExpression& size, const std::string& name) {
  return std::ranges::count(size.names(), name) != 0;
}
// Whether the name is in the shape or the limit of an input with structure.
bool shapes_a_structure(const Kernel& kernel, const std::string& name);
// The case's named sizes, or none if it has no signature.
Sizes named_sizes_of(const Kernel& kernel, const Case& test_case);
// Nothing if the input has no structure, or if the sizes give a limit no value.
std::optional<Domain> domain_of(const Kernel& kernel, size_t input, const Sizes& sizes);

// A scalar is one row.
inline int64_t row_length(const Shape& shape) { return shape.empty() ? 1 : shape.back(); }
// How many consecutive elements must differ from each other.
int64_t distinct_run(const Domain& domain, const Shape& shape);
// How many values the domain lacks for every element of such a tensor to be valid. 0 if it has enough.
Integer shortfall(const Domain& domain, const Shape& shape);

// Whether a padded input must have distinct values, but has more elements within its domain than that has values. The
// case is then valid only if the reference reads few enough of them.
bool has_crowded_input(const Kernel& kernel, const Case& test_case);

// Why no values can satisfy the clauses on structure and on scales, at the case's shapes.
std::optional<std::string> structure_layout_refusal(const Kernel& kernel, const Case& test_case);
// The first element of an input that breaks one of its clauses, and why. The case's layout must be admitted.
std::optional<std::string> input_refusal(const Kernel& kernel, const Case& test_case, size_t input, const Sizes& sizes,
                                         ElementMask mask = {});

// These two change only elements that break a clause, so that input_refusal() finds none.

// Moves each to the nearest value that is allowed, but leaves indices and lengths that repeat.
void clamp_input(const Kernel& kernel, size_t input, const Sizes& sizes, Tensor& tensor);
// Gives each repeat the next value that is free, or else a sentinel.
void make_distinct(const Domain& domain, Tensor& tensor, ElementMask mask = {});

// Along a stride of 0, the device holds one element for all. This makes the tensor dense if those differ.
void drop_strides_that_hide_values(Tensor& tensor);

// Does all three for each input with structure or scales. It leaves padded inputs, for which see padding.hpp.
void mend_structures(const Kernel& kernel, Case& test_case);

}  // namespace warpcheck
