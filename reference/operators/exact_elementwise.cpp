// Elementwise operators with one right answer. Rounding a double result to float32 or narrower is as good as
// rounding the true one: a double has more than twice the precision.
#include "reference/functions.hpp"
#include "reference/operators/elementwise.hpp"
#include "reference/operators/families.hpp"

namespace warpcheck {
namespace {

constexpr const char* kExact = "exact";
constexpr const char* kRounded = "correctly rounded; integers wrap";

bool is_fast() { return arithmetic().fast_math && !arithmetic().is_double(); }

Operator renamed(Operator op, const std::vector<std::string>& inputs, const std::string& output) {
  for (size_t i = 0; i < inputs.size(); ++i) op.inputs[i].name = inputs[i];
  op.outputs[0].name = output;
  return op;
}

bool less(const Operands& v, size_t a, size_t b) { return v.is_float() ? v.x[a] < v.x[b] : v.n(a) < v.n(b); }

// The chosen operand, or NaN if any is one.
Element chosen(const Operands& v, size_t which) {
  if (!v.is_float()) return v.n(which);
  bool has_both_zeros = false;
  for (size_t i = 0; i < v.whole.inputs.size(); ++i) {
    if (!v.whole.has_input(i)) continue;
    if (std::isnan(v.x[i])) return kNaN;
    has_both_zeros |= v.x[i] == v.x[which] && v.bits[i] != v.bits[which];
  }
  return has_both_zeros ? any_zero(v.x[which]) : v.x[which];
}

template <bool IsMax>
Operator extreme(const char* name, const char* output) {
  std::vector<Port> inputs{{"data_0", kNumbers}};
  while (inputs.size() < kMaxOperands)
    inputs.push_back(Port{"data_" + std::to_string(inputs.size()), kNumbers, 0}.optional());
  const ElementFunction function = [](const Operands& v) {
    size_t best = 0;
    for (size_t i = 1; i < v.whole.inputs.size(); ++i) {
      if (v.whole.has_input(i) && (IsMax ? less(v, best, i) : less(v, i, best))) best = i;
    }
    return chosen(v, best);
  };
  return elementwise(name, inputs, {output, kNumbers, 0}, function, kExact,
                     "A NaN gives NaN. Between +0 and -0, either.");
}

Operator clip() {
  const ElementFunction function = [](const Operands& v) {
    const size_t raised = v.whole.has_input(1) && less(v, 0, 1) ? 1 : 0;
    return chosen(v, v.whole.has_input(2) && less(v, 2, raised) ? 2 : raised);
  };
  Operator op = elementwise(
      "Clip", {{"input", kNumbers}, Port{"min", kNumbers, 0}.optional(), Port{"max", kNumbers, 0}.optional()},
      {"output", kNumbers, 0}, function, kExact, "The limits are scalars. A NaN gives NaN. With min > max, max.");
  op.draw_shapes = [](ShapeSource& source) { return Shapes{source.shape(), {}, {}}; };
  op.favour = [](Case& c) {
    if (c.has_input(1) && c.has_input(2) && c.input(1).value(0) > c.input(2).value(0))
      std::swap(c.input(1).bytes, c.input(2).bytes);
  };
  op.infer = [](const Case& c) -> std::optional<Shapes> {
    if ((c.has_input(1) && c.input(1).size() != 1) || (c.has_input(2) && c.input(2).size() != 1)) return std::nullopt;
    return Shapes{c.input(0).shape};
  };
  return op;
}

bool is_undefined_division(const Operands& v) { return v.n(1) == 0 || (v.n(1) == -1 && v.n(0) == least(v.type())); }

Element divide(const Operands& v) {
  if (v.is_float()) return is_fast() ? Element(exactly(v.x[0]) / exactly(v.x[1])) : v.x[0] / v.x[1];
  return is_undefined_division(v) ? Element(anything()) : v.n(0) / v.n(1);
}

Element modulo(const Operands& v) {
  const bool as_in_c = v.attribute[0].value != 0;
  if (v.is_float()) {
    const double rest = std::fmod(v.x[0], v.x[1]);
    if (as_in_c) return rest;
    return any_zero(rest != 0 && (rest < 0) != (v.x[1] < 0) ? rest + v.x[1] : rest);
  }
  if (is_undefined_division(v)) return anything();
  const Integer rest = v.n(0) % v.n(1);
  return !as_in_c && rest != 0 && (rest < 0) != (v.n(1) < 0) ? rest + v.n(1) : rest;
}

Operator with_divisors(Operator op) {
  op.favour = [](Case& c) {
    if (!is_float(c.input(1).dtype))
      mend_values(
          c.input(1), [](double x) { return x != 0; }, [](double) { return 1.0; });
  };
  return op;
}

Operator bit_shift() {
  AttributeSpec direction = choice_attribute("direction", {"LEFT", "RIGHT"});
  direction.has_default = false;
  const ElementFunction function = [](const Operands& v) -> Element {
    if (v.n(1) >= Integer{8} * bytes_of(v.type())) return Integer{0};
    return Integer{v.is_first_choice ? v.bits[0] << v.bits[1] : v.bits[0] >> v.bits[1]};
  };
  Operator op = renamed(
      binary("BitShift", kUnsignedIntegers, function, kExact, "A shift by the width or more gives 0.", {direction}),
      {"X", "Y"}, "Z");
  op.favour = [](Case& c) {
    const double limit = 8 * bytes_of(c.input(1).dtype) + 2;
    mend_values(
        c.input(1), [&](double x) { return x < limit; }, [&](double x) { return std::fmod(x, limit); });
  };
  return op;
}

Operator comparison(const char* name, TypeSet types, ElementFunction function) {
  return elementwise(name, {{"A", types}, {"B", types, 0}}, {"C", kBool}, function, kExact,
                     "False if either side is NaN. +0 equals -0.");
}

Element sign(const Operands& v) {
  if (!v.is_float()) return Integer{(v.n(0) > 0) - (v.n(0) < 0)};
  if (std::isnan(v.x[0])) return hull(exactly(kNaN), exactly(0));
  return any_zero(v.x[0] == 0 ? 0.0 : std::copysign(1.0, v.x[0]));
}

Element is_infinite(const Operands& v) { return std::isinf(v.x[0]) && v.attribute[v.x[0] > 0 ? 1 : 0].value != 0; }

Operator masked_fill() {
  const ElementFunction function = [](const Operands& v) -> Element {
    if (v.bits[1] == 0) return Element::copy_of(v.bits[0]);
    // The kernel may get the value as a float32 or as a double.
    return is_point(v.attribute[0]) || !has_finite(v.attribute[0]) ? Element(v.attribute[0].value) : v.attribute[0];
  };
  Operator op = elementwise(
      "MaskedFill", {{"X", kNumbers | kBool}, {"mask", kBool}}, {"Y", kNumbers | kBool, 0}, function, kExact,
      "Not in ONNX. Y is `value` where the mask is true, and X elsewhere. The mask broadcasts to X.",
      {real_attribute("value", {0, 1, 100, -1e4, -kInfinity})});
  op.draw_shapes = [](ShapeSource& source) {
    const Shape shape = source.shape();
    return Shapes{shape, source.broadcastable(shape)};
  };
  op.infer = [](const Case& c) -> std::optional<Shapes> {
    const DType type = c.input(0).dtype;
    const bool fits = is_float(type) || round_to(type, c.real("value")) == c.real("value");
    if (!fits || broadcast(c.input(0).shape, c.input(1).shape) != c.input(0).shape) return std::nullopt;
    return Shapes{c.input(0).shape};
  };
  return op;
}

void add_arithmetic(std::vector<Operator>& list) {
  list.push_back(with_nan_bits(
      NanBits::Copied,
      unary(
          "Neg", kSignedIntegers | kFloats,
          [](const Operands& v) { return v.is_float() ? Element::copy_of(v.bits[0] ^ sign_bit(v.type())) : -v.n(0); },
          kExact, "Flips the sign of a zero. The least integer wraps.")));
  list.push_back(with_nan_bits(NanBits::Copied, unary(
                                                    "Abs", kNumbers,
                                                    [](const Operands& v) {
                                                      return v.is_float()
                                                                 ? Element::copy_of(v.bits[0] & ~sign_bit(v.type()))
                                                                 : std::max(v.n(0), -v.n(0));
                                                    },
                                                    kExact, "-0 gives +0. The least integer wraps.")));
  list.push_back(binary(
      "Add", kNumbers, [](const Operands& v) { return v.is_float() ? Element(v.x[0] + v.x[1]) : v.n(0) + v.n(1); },
      kRounded, "As IEEE 754."));
  list.push_back(binary(
      "Sub", kNumbers, [](const Operands& v) { return v.is_float() ? Element(v.x[0] - v.x[1]) : v.n(0) - v.n(1); },
      kRounded, "As IEEE 754."));
  list.push_back(binary(
      "Mul", kNumbers,
      [](const Operands& v) { return v.is_float() ? Element(v.x[0] * v.x[1]) : Integer{v.bits[0] * v.bits[1]}; },
      kRounded, "As IEEE 754."));
  list.push_back(with_divisors(binary("Div", kNumbers, divide, "correctly rounded; integers toward zero",
                                      "An integer divided by 0, and the least integer by -1, are not judged.")));
  list.push_back(with_divisors(binary("Mod", kNumbers, modulo, kExact,
                                      "The result has the divisor's sign, or the dividend's with `fmod`. Integer cases "
                                      "that Div does not judge are not judged.",
                                      {flag_attribute("fmod", 0)})));
  list.push_back(unary(
      "Sqrt", kFloats, [](const Operands& v) { return is_fast() ? Element(sqrt(exactly(v.x[0]))) : std::sqrt(v.x[0]); },
      "correctly rounded", "-0 gives -0."));
  list.push_back(unary(
      "Reciprocal", kFloats,
      [](const Operands& v) { return is_fast() ? Element(exactly(1) / exactly(v.x[0])) : 1 / v.x[0]; },
      "correctly rounded", "As IEEE 754."));
  list.push_back(unary(
      "Round", kFloats, [](const Operands& v) { return Element(std::nearbyint(v.x[0])); }, kExact,
      "Ties go to even. A zero keeps the input's sign."));
  list.push_back(unary(
      "Floor", kFloats, [](const Operands& v) { return Element(std::floor(v.x[0])); }, kExact,
      "A zero keeps the input's sign."));
  list.push_back(unary(
      "Ceil", kFloats, [](const Operands& v) { return Element(std::ceil(v.x[0])); }, kExact,
      "A zero keeps the input's sign."));
  list.push_back(bit_shift());
}

void add_choices(std::vector<Operator>& list) {
  list.push_back(renamed(unary("Sign", kNumbers, sign, kExact, "NaN gives NaN or 0. A zero may have either sign."),
                         {"input"}, "output"));
  list.push_back(unary(
      "Relu", kSignedIntegers | kFloats,
      [](const Operands& v) { return v.is_float() ? any_zero(v.x[0] < 0 ? 0 : v.x[0]) : std::max<Integer>(v.n(0), 0); },
      kExact, "NaN gives NaN. A zero may have either sign."));
  list.push_back(clip());
  list.push_back(extreme<false>("Min", "min"));
  list.push_back(extreme<true>("Max", "max"));
  list.push_back(comparison("Equal", kNumbers | kBool, [](const Operands& v) {
    return Element(v.is_float() ? v.x[0] == v.x[1] : v.n(0) == v.n(1));
  }));
  list.push_back(comparison("Less", kNumbers, [](const Operands& v) { return Element(less(v, 0, 1)); }));
  list.push_back(comparison("Greater", kNumbers, [](const Operands& v) { return Element(less(v, 1, 0)); }));
  list.push_back(elementwise("IsInf", {{"X", kFloats | kFloat8s}}, {"Y", kBool}, is_infinite, kExact, "False for NaN.",
                             {flag_attribute("detect_negative", 1), flag_attribute("detect_positive", 1)}));
  list.push_back(elementwise(
      "IsNaN", {{"X", kFloats | kFloat8s}}, {"Y", kBool}, [](const Operands& v) { return Element(std::isnan(v.x[0])); },
      kExact, "True for every payload."));
  list.push_back(elementwise(
      "Where", {{"condition", kBool}, {"X"}, {"Y", kAnyType, 1}}, {"output", kAnyType, 1},
      [](const Operands& v) { return Element::copy_of(v.bits[v.bits[0] != 0 ? 1 : 2]); }, kExact,
      "A NaN or Inf on the side not chosen has no effect."));
  list.back().nan_bits = NanBits::Copied;
  list.push_back(with_nan_bits(NanBits::Copied, masked_fill()));
}

}  // namespace

void add_exact_elementwise(std::vector<Operator>& list) {
  add_arithmetic(list);
  add_choices(list);
}

}  // namespace warpcheck
