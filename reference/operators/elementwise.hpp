// Builds operators whose every output element depends on one element of each input, after broadcasting.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "reference/operator.hpp"
#include "reference/operators/element.hpp"

namespace warpcheck {

inline constexpr size_t kMaxOperands = 8;
inline constexpr size_t kMaxNumericAttributes = 3;

// One element of each input.
struct Operands {
  const Case& test_case;
  DType first_type;
  std::array<double, kMaxOperands> real{};
  std::array<uint64_t, kMaxOperands> bits{};
  std::array<Bound, kMaxNumericAttributes> attribute{};  // the operator's numeric attributes, in their order
  bool is_first_choice = false;  // whether its text attribute, if it has one, has the first of its values

  bool has(size_t input) const { return test_case.has_input(input); }
  DType type(size_t input = 0) const { return input == 0 ? first_type : test_case.inputs[input]->dtype; }
  DType result_type() const { return test_case.outputs[0]->dtype; }
  bool is_float() const { return warpcheck::is_float(type()); }
  Integer integer(size_t input) const { return integer_of(type(input), bits[input]); }
  Bound exact(size_t input) const { return exactly(real[input]); }
};

struct ElementFunction {
  // For a case in which every tensor is a float32 one of the output's shape.
  using Float32Loop = void (*)(const Case& test_case, Expected& expected);

  // It converts implicitly, so that an operator can name a plain function.
  constexpr ElementFunction(Element (*function)(const Operands&), Float32Loop loop = nullptr)
      : of_one(function), of_all_float32(loop) {}

  Element (*of_one)(const Operands&);
  Float32Loop of_all_float32;  // null unless inlined<>() has made one
};

// Completes an operator that has its name, tensors, attributes and text. Unless it has rules of its own, its inputs
// broadcast against each other as in NumPy, and a NaN result has an operand's payload.
Operator elementwise(ElementFunction function, Operator op);

// With tensors of one type, called X and Y, or A, B and C.
Operator unary(std::string name, TypeSet types, ElementFunction function, std::string bound, std::string edges,
               std::vector<AttributeSpec> attributes = {});
Operator binary(std::string name, TypeSet types, ElementFunction function, std::string bound, std::string edges,
                std::vector<AttributeSpec> attributes = {});

// The same operator, as one to which .products<T>() applies.
inline Operator multiplying(Operator op) {
  op.multiplies = Multiplies::Elements;
  return op;
}

// Each of `inputs` has the output's shape or a single element, or is null if it is left out.
void evaluate_elements(const Case& test_case, std::span<const Tensor* const> inputs,
                       const std::vector<AttributeSpec>& attributes, ElementFunction function, Expected& expected);

}  // namespace warpcheck
