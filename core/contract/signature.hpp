// A NumPy gufunc signature, such as "(...,m,k),(k,2*n)->(...,m,n)", that ties tensors' shapes to named sizes.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor.hpp"

namespace warpcheck {

// Values for a signature's names, and for its "...".
struct Sizes {
  std::map<std::string, int64_t, std::less<>> named;
  std::optional<Shape> leading;
};

// Whole numbers and names joined by + - * /, cdiv(a,b) and parentheses. A division by / must leave no remainder.
struct SizeExpression {
  static constexpr char kCeilingDivision = 'c';

  char operation = 0;     // one of + - * /, kCeilingDivision, or 0 for a leaf
  std::string name = {};  // of a leaf, unless it is a number
  int64_t number = 0;
  std::vector<SizeExpression> operands = {};  // the left and the right

  bool is_leaf() const { return operation == 0; }
  // Nothing if a name has no value, a division is not exact or the arithmetic overflows.
  std::optional<int64_t> evaluate(const Sizes& sizes) const {
    return is_leaf() && name.empty() ? number : evaluate_names(sizes);
  }
  // From left to right, with repeats.
  std::vector<std::string> names() const;

  bool operator==(const SizeExpression&) const = default;

 private:
  std::optional<int64_t> evaluate_names(const Sizes& sizes) const;
};

// Reads a size such as "pages*page". Throws an Error that says what was expected, and where.
SizeExpression parse_size(std::string_view text);

// One tensor's shape, such as "(...,m,2*n)".
struct ShapePattern {
  bool has_leading = false;  // it starts with "..."
  std::vector<SizeExpression> axes;

  std::optional<Shape> evaluate(const Sizes& sizes) const;
  // Returns whether there is one, and otherwise leaves `shape` as it was.
  bool evaluate_into(Shape& shape, const Sizes& sizes) const;
};

class Signature {
 public:
  // Throws Error.
  explicit Signature(std::string_view text);

  const std::string& text() const { return text_; }
  // Without the workspaces, once those are set aside.
  const std::vector<ShapePattern>& inputs() const { return inputs_; }
  const std::vector<ShapePattern>& workspaces() const { return workspaces_; }
  const std::vector<ShapePattern>& outputs() const { return outputs_; }
  // In order of first appearance.
  const std::vector<std::string>& names() const { return names_; }
  bool has_leading() const { return has_leading_; }

  // Whether the name is in the shape of an input or an output, so that a case's shapes can tell its value.
  bool shapes_a_tensor(std::string_view name) const;

  // Moves that one of inputs() to the end of workspaces().
  void set_aside_workspace(size_t input);
  // For an integer attribute that a clause uses as a size.
  void add_name(const std::string& name);

  // What the name is divided by, anywhere in the signature: 32 for "c/32*36".
  std::vector<const SizeExpression*> divisors_of(std::string_view name) const;

  // The sizes that give these shapes, which are the inputs' and then, if they are known, the outputs'.
  std::optional<Sizes> match(std::span<const Shape* const> shapes, Sizes known = {}) const;

 private:
  std::string text_;
  std::vector<ShapePattern> inputs_;
  std::vector<ShapePattern> workspaces_;
  std::vector<ShapePattern> outputs_;
  std::vector<std::string> names_;
  bool has_leading_ = false;
};

}  // namespace warpcheck
