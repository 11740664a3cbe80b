#include "core/contract/signature.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warpcheck {
namespace {

// signature = patterns "->" patterns
// patterns  = [pattern {"," pattern}]
// pattern   = "(" ["..."] {"," sum} ")", with no comma before the first item
// sum       = product {("+" | "-") product}
// product   = atom {("*" | "/") atom}
// atom      = name | number | "(" sum ")" | "cdiv" "(" sum "," sum ")"
class SignatureParser {
 public:
  explicit SignatureParser(std::string_view text) : text_(text) {}

  std::vector<ShapePattern> patterns() {
    std::vector<ShapePattern> list;
    if (!next_is("(")) return list;
    list.push_back(pattern());
    while (next_is(",")) {
      expect(",");
      list.push_back(pattern());
    }
    return list;
  }

  SizeExpression sum() {
    SizeExpression left = product();
    while (next_is("+") || next_is("-")) {
      const char operation = take_character();
      SizeExpression right = product();
      left = {.operation = operation, .operands = {std::move(left), std::move(right)}};
    }
    return left;
  }

  void expect(std::string_view token) {
    position_ = next_token();
    if (!next_is(token)) fail(fmt::format("'{}'", token));
    position_ += token.size();
  }

  void expect_end(std::string_view wanted) const {
    if (next_token() != text_.size()) fail(wanted);
  }

 private:
  ShapePattern pattern() {
    ShapePattern shape;
    expect("(");
    shape.has_leading = next_is("...");
    if (shape.has_leading) {
      expect("...");
      if (!next_is(")")) expect(",");
    }
    while (!next_is(")")) {
      shape.axes.push_back(sum());
      if (next_is(")")) break;
      if (!next_is(",")) fail("',' or ')'");
      expect(",");
    }
    expect(")");
    return shape;
  }

  SizeExpression product() {
    SizeExpression left = atom();
    while (next_is("*") || next_is("/")) {
      const char operation = take_character();
      SizeExpression right = atom();
      left = {.operation = operation, .operands = {std::move(left), std::move(right)}};
    }
    return left;
  }

  SizeExpression atom() {
    if (next_is("(")) {
      expect("(");
      SizeExpression inner = sum();
      expect(")");
      return inner;
    }
    const std::string_view word = next_word();
    const bool is_name = !word.empty() && std::isdigit(static_cast<unsigned char>(word.front())) == 0;
    const std::optional<int64_t> number = parse_number<int64_t>(word);
    if (!is_name && !number) fail("a size, such as n, 4 or 2*d");
    position_ = next_token() + word.size();
    if (!is_name) return {.number = *number};
    if (word == "cdiv" && next_is("(")) return ceiling_division();
    return {.name = std::string(word)};
  }

  SizeExpression ceiling_division() {
    expect("(");
    SizeExpression dividend = sum();
    expect(",");
    SizeExpression divisor = sum();
    expect(")");
    return {.operation = SizeExpression::kCeilingDivision, .operands = {std::move(dividend), std::move(divisor)}};
  }

  size_t next_token() const { return std::min(text_.find_first_not_of(" \t\n", position_), text_.size()); }
  bool next_is(std::string_view token) const { return text_.substr(next_token()).starts_with(token); }

  std::string_view next_word() const {
    const std::string_view rest = text_.substr(next_token());
    const auto is_in_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    return {rest.begin(), std::ranges::find_if_not(rest, is_in_word)};
  }

  char take_character() {
    const size_t token = next_token();
    position_ = token + 1;
    return text_[token];
  }

  [[noreturn]] void fail(std::string_view wanted) const {
    throw Error(fmt::format("expected {} at column {}", wanted, next_token() + 1));
  }

  std::string_view text_;
  size_t position_ = 0;
};

using NodeVisitor = std::function<void(const SizeExpression&)>;

void for_each_node(const SizeExpression& node, const NodeVisitor& visit) {
  visit(node);
  for (const SizeExpression& operand : node.operands) for_each_node(operand, visit);
}

// From left to right, an operation before its operands.
void for_each_node(const Signature& signature, const NodeVisitor& visit) {
  for (const auto* side : {&signature.inputs(), &signature.workspaces(), &signature.outputs()}) {
    for (const ShapePattern& pattern : *side) {
      for (const SizeExpression& axis : pattern.axes) for_each_node(axis, visit);
    }
  }
}

// The x in `x operation right = result`.
std::optional<int64_t> left_operand(char operation, int64_t right, int64_t result) {
  switch (operation) {
    case '+': return result - right;
    case '-': return result + right;
    case '*': return right == 0 ? std::nullopt : std::optional(result / right);
    default: return result * right;
  }
}

// The x in `left operation x = result`.
std::optional<int64_t> right_operand(char operation, int64_t left, int64_t result) {
  switch (operation) {
    case '+': return result - left;
    case '-': return left - result;
    case '*': return left == 0 ? std::nullopt : std::optional(result / left);
    default: return result == 0 ? std::nullopt : std::optional(left / result);
  }
}

// Many sizes round up to one result, so cdiv is undone only for a name that no other axis gives.
enum class Undoing : uint8_t { ExactOperations, AllOperations };

// Gives a value to the expression's one unknown name, by undoing its operations from the outside in. Returns whether
// it did. A division may have left a remainder, so the caller must check the value.
bool solve(const SizeExpression& node, int64_t result, Undoing undoing, Sizes& sizes) {
  if (node.is_leaf()) {
    if (node.name.empty()) return false;
    return sizes.named.try_emplace(node.name, result).second;
  }
  if (node.operation == SizeExpression::kCeilingDivision && undoing == Undoing::ExactOperations) return false;
  const std::optional<int64_t> left = node.operands[0].evaluate(sizes);
  const std::optional<int64_t> right = node.operands[1].evaluate(sizes);
  if (left.has_value() == right.has_value()) return false;
  const SizeExpression& unknown = left ? node.operands[1] : node.operands[0];
  const std::optional<int64_t> value =
      left ? right_operand(node.operation, *left, result) : left_operand(node.operation, *right, result);
  if (!value) return false;
  return solve(unknown, *value, undoing, sizes);
}

// That each axis of each tensor has the length that the signature gives it. The ranks must fit.
struct AxisEquations {
  const Signature& signature;
  std::span<const Shape* const> shapes;

  const ShapePattern& pattern_of(size_t tensor) const {
    const size_t inputs = signature.inputs().size();
    return tensor < inputs ? signature.inputs()[tensor] : signature.outputs()[tensor - inputs];
  }

  // Calls visit(expression, length).
  template <class Visit>
  void for_each(Visit visit) const {
    for (size_t tensor = 0; tensor < shapes.size(); ++tensor) {
      const std::vector<SizeExpression>& axes = pattern_of(tensor).axes;
      const std::span lengths = std::span(*shapes[tensor]).last(axes.size());
      for (size_t axis = 0; axis < axes.size(); ++axis) visit(axes[axis], lengths[axis]);
    }
  }
};

// One name's value may make another equation solvable, so this repeats until it learns nothing.
void solve_all(const AxisEquations& equations, Sizes& sizes) {
  const auto is_known = [&](const std::string& name) { return sizes.named.contains(name); };
  bool has_learnt = true;
  while (has_learnt && !std::ranges::all_of(equations.signature.names(), is_known)) {
    has_learnt = false;
    equations.for_each([&](const SizeExpression& expression, int64_t length) {
      has_learnt |= solve(expression, length, Undoing::ExactOperations, sizes);
    });
    equations.for_each([&](const SizeExpression& expression, int64_t length) {
      has_learnt = has_learnt || solve(expression, length, Undoing::AllOperations, sizes);
    });
  }
}

}  // namespace

std::optional<int64_t> SizeExpression::evaluate_names(const Sizes& sizes) const {
  if (is_leaf()) {
    const auto found = sizes.named.find(name);
    return found == sizes.named.end() ? std::nullopt : std::optional(found->second);
  }
  const std::optional<int64_t> left = operands[0].evaluate(sizes);
  const std::optional<int64_t> right = operands[1].evaluate(sizes);
  if (!left || !right) return std::nullopt;
  if (operation == '/' && (*right <= 0 || *left % *right != 0)) return std::nullopt;
  if (operation == kCeilingDivision && (*right <= 0 || *left < 0)) return std::nullopt;
  Integer result = *left;
  switch (operation) {
    case '+': result += *right; break;
    case '-': result -= *right; break;
    case '*': result *= *right; break;
    case kCeilingDivision: result = (result + *right - 1) / *right; break;
    default: result /= *right; break;
  }
  const auto narrowed = static_cast<int64_t>(result);
  return narrowed == result ? std::optional(narrowed) : std::nullopt;
}

std::vector<std::string> SizeExpression::names() const {
  std::vector<std::string> found;
  for_each_node(*this, [&](const SizeExpression& node) {
    if (!node.name.empty()) found.push_back(node.name);
  });
  return found;
}

SizeExpression parse_size(std::string_view text) {
  SignatureParser parser(text);
  SizeExpression size = parser.sum();
  parser.expect_end("one of + - * /, or the end");
  return size;
}

std::optional<Shape> ShapePattern::evaluate(const Sizes& sizes) const {
  Shape shape;
  if (!evaluate_into(shape, sizes)) return std::nullopt;
  return shape;
}

bool ShapePattern::evaluate_into(Shape& shape, const Sizes& sizes) const {
  thread_local Shape lengths;  // keeps its room from case to case
  lengths.clear();
  if (has_leading && sizes.leading) lengths = *sizes.leading;
  for (const SizeExpression& axis : axes) {
    const std::optional<int64_t> length = axis.evaluate(sizes);
    if (!length || *length < 0) return false;
    lengths.push_back(*length);
  }
  shape = lengths;
  return true;
}

Signature::Signature(std::string_view text) : text_(text) {
  try {
    SignatureParser parser(text);
    inputs_ = parser.patterns();
    parser.expect("->");
    outputs_ = parser.patterns();
    parser.expect_end("',' or the end");
  } catch (const Error& error) {
    throw Error(fmt::format(R"x(.shapes("{}"): {}. A signature looks like "(m,k),(k,n)->(m,n)")x", text, error.what()));
  }
  has_leading_ = std::ranges::any_of(inputs_, &ShapePattern::has_leading) ||
                 std::ranges::any_of(outputs_, &ShapePattern::has_leading);
  for_each_node(*this, [&](const SizeExpression& node) {
    if (!node.name.empty()) add_name(node.name);
  });
}

bool Signature::shapes_a_tensor(std::string_view name) const {
  bool is_found = false;
  for (const auto* side : {&inputs_, &outputs_}) {
    for (const ShapePattern& pattern : *side) {
      for (const SizeExpression& axis : pattern.axes) is_found |= std::ranges::count(axis.names(), name) != 0;
    }
  }
  return is_found;
}

void Signature::set_aside_workspace(size_t input) {
  workspaces_.push_back(std::move(inputs_.at(input)));
  inputs_.erase(inputs_.begin() + static_cast<std::ptrdiff_t>(input));
}

void Signature::add_name(const std::string& name) {
  if (std::ranges::count(names_, name) == 0) names_.push_back(name);
}

std::vector<const SizeExpression*> Signature::divisors_of(std::string_view name) const {
  std::vector<const SizeExpression*> divisors;
  for_each_node(*this, [&](const SizeExpression& node) {
    if (node.operation == '/' && node.operands[0].name == name) divisors.push_back(&node.operands[1]);
  });
  return divisors;
}

std::optional<Sizes> Signature::match(std::span<const Shape* const> shapes, Sizes known) const {
  if (shapes.size() != inputs_.size() + outputs_.size() && shapes.size() != inputs_.size()) return std::nullopt;
  const AxisEquations equations{*this, shapes};
  for (size_t i = 0; i < shapes.size(); ++i) {
    const ShapePattern& pattern = equations.pattern_of(i);
    const Shape& shape = *shapes[i];
    const int64_t leading_rank = std::ssize(shape) - std::ssize(pattern.axes);
    if (leading_rank < 0 || (leading_rank > 0 && !pattern.has_leading)) return std::nullopt;
    if (!pattern.has_leading) continue;
    const std::span leading = std::span(shape).first(leading_rank);
    if (!known.leading) known.leading.emplace(leading.begin(), leading.end());
    if (!std::ranges::equal(*known.leading, leading)) return std::nullopt;
  }
  solve_all(equations, known);
  // A name that only ever appears times zero, as d does in "(h*d)" with h = 0, can be anything.
  for (const std::string& name : names_) known.named.try_emplace(name, 1);
  bool do_all_hold = true;
  equations.for_each(
      [&](const SizeExpression& expression, int64_t length) { do_all_hold &= expression.evaluate(known) == length; });
  if (!do_all_hold) return std::nullopt;
  if (std::ranges::any_of(known.named, [](const auto& size) { return size.second < 0; })) return std::nullopt;
  return known;
}

}  // namespace warpcheck
