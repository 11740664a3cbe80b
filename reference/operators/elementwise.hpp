// The plumbing of operators whose every output element depends on one element of each input, after broadcasting.
#pragma once

#include <array>

#include "reference/operator.hpp"

namespace warpcheck {

inline constexpr size_t kMaxOperands = 8;

// One element of each input.
struct Operands {
  const Case& whole;
  std::array<double, kMaxOperands> x{};
  std::array<uint64_t, kMaxOperands> bits{};
  std::array<Bound, 3> attribute{};  // the operator's numeric attributes, in their order
  bool is_first_choice = false;      // whether its text attribute, if it has one, has the first of its values

  DType type(size_t input = 0) const { return whole.inputs[input]->dtype; }
  DType result_type() const { return whole.outputs[0]->dtype; }
  bool is_float() const { return warpcheck::is_float(type()); }
  Integer n(size_t input) const { return integer_of(type(input), bits[input]); }
};

// One element of the output.
struct Element {
  enum class Kind : uint8_t { Real, Whole, Bits, Bounded };
  // Exact once it is rounded to the output's type, the sign of a zero included.
  Element(double exact) : kind(Kind::Real), bound{exact, 0, 0, 0} {}
  // Wraps to the output's type.
  Element(Integer exact) : kind(Kind::Whole), bits(static_cast<uint64_t>(exact)) {}
  Element(bool exact) : Element(Integer{exact}) {}
  Element(const Bound& accepted) : kind(Kind::Bounded), bound(accepted) {}
  static Element copy_of(uint64_t bits);

  Kind kind;
  uint64_t bits = 0;
  Bound bound{};
};

void store(const Element& element, int64_t position, Expected& expected);

// Exact, but a zero may have either sign.
inline Element any_zero(double value) { return value == 0 ? Element(exactly(value)) : Element(value); }

using ElementFunction = Element (*)(const Operands&);

// The inputs broadcast against each other, as in NumPy.
Operator elementwise(std::string name, std::vector<Port> inputs, Port output, ElementFunction function,
                     std::string bound, std::string edges, std::vector<AttributeSpec> attributes = {});
Operator unary(std::string name, TypeSet types, ElementFunction function, std::string bound, std::string edges,
               std::vector<AttributeSpec> attributes = {});
Operator binary(std::string name, TypeSet types, ElementFunction function, std::string bound, std::string edges,
                std::vector<AttributeSpec> attributes = {});

// `inputs` has the output's shape in each slot, or a single element.
void evaluate_elements(const Case& test_case, const std::vector<const Tensor*>& inputs,
                       const std::vector<AttributeSpec>& attributes, ElementFunction function, Expected& expected);

// Replaces each element that `keep` rejects with what `mend` makes of it.
void mend_values(Tensor& tensor, const std::function<bool(double)>& keep, const std::function<double(double)>& mend);

}  // namespace warpcheck
