// Elementwise operators that test their operands, or choose among them. All are exact.
#include <algorithm>
#include <cmath>
#include <utility>

#include "reference/operators/elementwise.hpp"
#include "reference/operators/families.hpp"
#include "reference/operators/inlined.hpp"

namespace warpcheck {
namespace {

bool is_less(const Operands& in, size_t left, size_t right) {
  return in.is_float() ? in.real[left] < in.real[right] : in.integer(left) < in.integer(right);
}

// The chosen operand, or NaN if any is one.
Element chosen_operand(const Operands& in, size_t chosen) {
  if (!in.is_float()) return in.integer(chosen);
  bool has_both_zeros = false;
  for (size_t i = 0; i < in.test_case.inputs.size(); ++i) {
    if (!in.has(i)) continue;
    if (std::isnan(in.real[i])) return kNaN;
    has_both_zeros |= in.real[i] == in.real[chosen] && in.bits[i] != in.bits[chosen];
  }
  return has_both_zeros ? any_zero(in.real[chosen]) : in.real[chosen];
}

Element minimum_element(const Operands& in) {
  size_t best = 0;
  for (size_t i = 1; i < in.test_case.inputs.size(); ++i) {
    if (in.has(i) && is_less(in, i, best)) best = i;
  }
  return chosen_operand(in, best);
}

Element maximum_element(const Operands& in) {
  size_t best = 0;
  for (size_t i = 1; i < in.test_case.inputs.size(); ++i) {
    if (in.has(i) && is_less(in, best, i)) best = i;
  }
  return chosen_operand(in, best);
}

Operator min_or_max_operator(const char* name, const char* output, ElementFunction function) {
  std::vector<Port> inputs{Port{"data_0", kNumbers}};
  for (size_t i = 1; i < kMaxOperands; ++i)
    inputs.push_back(Port{"data_" + std::to_string(i), kNumbers}.typed_as(0).optional());
  return elementwise(function, {.name = name,
                                .inputs = inputs,
                                .outputs = {Port{output, kNumbers}.typed_as(0)},
                                .bound = "exact",
                                .edges = "A NaN gives NaN. Between +0 and -0, either."});
}

enum ClipInput : size_t { kClipped, kClipMin, kClipMax };

Element clip_element(const Operands& in) {
  ClipInput chosen = kClipped;
  if (in.has(kClipMin) && is_less(in, chosen, kClipMin)) chosen = kClipMin;
  if (in.has(kClipMax) && is_less(in, kClipMax, chosen)) chosen = kClipMax;
  return chosen_operand(in, chosen);
}

Shapes draw_clip(ShapeSource& source) { return {source.shape(), {}, {}}; }

std::optional<Shapes> infer_clip(const Case& test_case) {
  for (const ClipInput limit : {kClipMin, kClipMax}) {
    if (test_case.has_input(limit) && test_case.input(limit).size() != 1) return std::nullopt;
  }
  return Shapes{test_case.input(kClipped).shape};
}

void favour_ordered_limits(Case& test_case) {
  if (!test_case.has_input(kClipMin) || !test_case.has_input(kClipMax)) return;
  Tensor& lower = test_case.input(kClipMin);
  Tensor& upper = test_case.input(kClipMax);
  if (lower.value(0) > upper.value(0)) std::swap(lower.bytes, upper.bytes);
}

Operator clip_operator() {
  return elementwise(clip_element,
                     {.name = "Clip",
                      .inputs = {Port{"input", kNumbers}, Port{"min", kNumbers}.typed_as(kClipped).optional(),
                                 Port{"max", kNumbers}.typed_as(kClipped).optional()},
                      .outputs = {Port{"output", kNumbers}.typed_as(kClipped)},
                      .bound = "exact",
                      .edges = "The limits are scalars. A NaN gives NaN. With min > max, max.",
                      .draw_shapes = draw_clip,
                      .infer = infer_clip,
                      .favour = favour_ordered_limits});
}

Element sign_element(const Operands& in) {
  if (!in.is_float()) return std::clamp<Integer>(in.integer(0), -1, 1);
  const double x = in.real[0];
  if (std::isnan(x)) return hull(exactly(kNaN), exactly(0));
  return any_zero(x == 0 ? 0.0 : std::copysign(1.0, x));
}

Operator sign_operator() {
  return elementwise(sign_element, {.name = "Sign",
                                    .inputs = {Port{"input", kNumbers}},
                                    .outputs = {Port{"output", kNumbers}.typed_as(0)},
                                    .bound = "exact",
                                    .edges = "NaN gives NaN or 0. A zero may have either sign."});
}

Element relu_element(const Operands& in) {
  if (!in.is_float()) return std::max<Integer>(in.integer(0), 0);
  return any_zero(in.real[0] < 0 ? 0 : in.real[0]);
}

Element equal_element(const Operands& in) {
  return in.is_float() ? in.real[0] == in.real[1] : in.integer(0) == in.integer(1);
}
Element less_element(const Operands& in) { return is_less(in, 0, 1); }
Element greater_element(const Operands& in) { return is_less(in, 1, 0); }

Operator comparison_operator(const char* name, TypeSet types, ElementFunction function) {
  return elementwise(function, {.name = name,
                                .inputs = {Port{"A", types}, Port{"B", types}.typed_as(0)},
                                .outputs = {Port{"C", kBool}},
                                .bound = "exact",
                                .edges = "False if either side is NaN. +0 equals -0."});
}

Element is_nan_element(const Operands& in) { return std::isnan(in.real[0]); }

Element is_inf_element(const Operands& in) {
  const bool detects_negative = in.attribute[0].value != 0;
  const bool detects_positive = in.attribute[1].value != 0;
  return (detects_negative && in.real[0] == -kInfinity) || (detects_positive && in.real[0] == kInfinity);
}

Operator float_test_operator(const char* name, ElementFunction function, const char* edges,
                             std::vector<AttributeSpec> attributes = {}) {
  return elementwise(function, {.name = name,
                                .inputs = {Port{"X", kFloats | kFloat8s}},
                                .outputs = {Port{"Y", kBool}},
                                .attributes = std::move(attributes),
                                .bound = "exact",
                                .edges = edges});
}

enum WhereInput : size_t { kCondition, kWhereTrue, kWhereFalse };

Element where_element(const Operands& in) {
  return Element::copy_of(in.bits[kCondition] != 0 ? in.bits[kWhereTrue] : in.bits[kWhereFalse]);
}

Operator where_operator() {
  return elementwise(where_element, {.name = "Where",
                                     .inputs = {Port{"condition", kBool}, Port{"X", kAnyType},
                                                Port{"Y", kAnyType}.typed_as(kWhereTrue)},
                                     .outputs = {Port{"output", kAnyType}.typed_as(kWhereTrue)},
                                     .bound = "exact",
                                     .edges = "A NaN or Inf on the side not chosen has no effect.",
                                     .nan_bits = NanBits::Copied});
}

Element masked_fill_element(const Operands& in) {
  const bool is_masked = in.bits[1] != 0;
  if (!is_masked) return Element::copy_of(in.bits[0]);
  // The kernel may get the value as a float32 or as a double.
  const Bound& filler = in.attribute[0];
  if (is_point(filler) || !has_finite(filler)) return filler.value;
  return filler;
}

Shapes draw_masked_fill(ShapeSource& source) {
  const Shape shape = source.shape();
  const Shape mask = source.broadcastable(shape);
  return {shape, mask};
}

std::optional<Shapes> infer_masked_fill(const Case& test_case) {
  const Tensor& input = test_case.input(0);
  const double filler = test_case.real("value");
  if (!is_float(input.dtype) && round_to(input.dtype, filler) != filler) return std::nullopt;
  if (broadcast(input.shape, test_case.input(1).shape) != input.shape) return std::nullopt;
  return Shapes{input.shape};
}

Operator masked_fill_operator() {
  return elementwise(
      masked_fill_element,
      {.name = "MaskedFill",
       .inputs = {Port{"X", kNumbers | kBool}, Port{"mask", kBool}},
       .outputs = {Port{"Y", kNumbers | kBool}.typed_as(0)},
       .attributes = {real_attribute("value", {0, 1, 100, -1e4, -kInfinity})},
       .bound = "exact",
       .edges = "Not in ONNX. Y is `value` where the mask is true, and X elsewhere. The mask broadcasts to X.",
       .nan_bits = NanBits::Copied,
       .draw_shapes = draw_masked_fill,
       .infer = infer_masked_fill});
}

}  // namespace

void add_choices(std::vector<Operator>& list) {
  list.push_back(min_or_max_operator("Min", "min", minimum_element));
  list.push_back(min_or_max_operator("Max", "max", maximum_element));
  list.push_back(clip_operator());
  list.push_back(sign_operator());
  list.push_back(unary("Relu", kSignedIntegers | kFloats, inlined<relu_element, 1>(), "exact",
                       "NaN gives NaN. A zero may have either sign."));
  list.push_back(comparison_operator("Equal", kNumbers | kBool, equal_element));
  list.push_back(comparison_operator("Less", kNumbers, less_element));
  list.push_back(comparison_operator("Greater", kNumbers, greater_element));
  list.push_back(float_test_operator("IsNaN", is_nan_element, "True for every payload."));
  list.push_back(float_test_operator("IsInf", is_inf_element, "False for NaN.",
                                     {flag_attribute("detect_negative", 1), flag_attribute("detect_positive", 1)}));
  list.push_back(where_operator());
  list.push_back(masked_fill_operator());
}

}  // namespace warpcheck
