// Arithmetic with one right answer. Rounding a double result to float32 or narrower is as good as rounding the true
// one: a double has more than twice the precision.
#include <algorithm>
#include <cmath>

#include "reference/functions.hpp"
#include "reference/operators/elementwise.hpp"
#include "reference/operators/families.hpp"
#include "reference/operators/inlined.hpp"
#include "reference/operators/input_values.hpp"

namespace warpcheck {
namespace {

Element neg_element(const Operands& in) {
  if (in.is_float()) return Element::copy_of(in.bits[0] ^ sign_bit(in.type()));
  return -in.integer(0);
}

Element abs_element(const Operands& in) {
  if (in.is_float()) return Element::copy_of(in.bits[0] & ~sign_bit(in.type()));
  return std::max(in.integer(0), -in.integer(0));
}

Element add_element(const Operands& in) {
  if (in.is_float()) return in.real[0] + in.real[1];
  return in.integer(0) + in.integer(1);
}

Element sub_element(const Operands& in) {
  if (in.is_float()) return in.real[0] - in.real[1];
  return in.integer(0) - in.integer(1);
}

Element mul_element(const Operands& in) {
  if (!in.is_float()) return Integer{in.bits[0] * in.bits[1]};
  if (arithmetic().products) return in.exact(0) * in.exact(1);
  return in.real[0] * in.real[1];
}

bool is_undefined_division(const Operands& in) {
  return in.integer(1) == 0 || (in.integer(1) == -1 && in.integer(0) == least(in.type()));
}

Element div_element(const Operands& in) {
  if (in.is_float()) {
    if (arithmetic().approximates()) return in.exact(0) / in.exact(1);
    return in.real[0] / in.real[1];
  }
  if (is_undefined_division(in)) return anything();
  return in.integer(0) / in.integer(1);
}

// C's remainder has the dividend's sign, and Python's the divisor's.
template <class Number>
Number with_divisors_sign(Number remainder, Number divisor) {
  const bool signs_differ = remainder != 0 && (remainder < 0) != (divisor < 0);
  return signs_differ ? remainder + divisor : remainder;
}

Element mod_element(const Operands& in) {
  const bool is_fmod = in.attribute[0].value != 0;
  if (in.is_float()) {
    const double remainder = std::fmod(in.real[0], in.real[1]);
    if (is_fmod) return remainder;
    return any_zero(with_divisors_sign(remainder, in.real[1]));
  }
  if (is_undefined_division(in)) return anything();
  const Integer remainder = in.integer(0) % in.integer(1);
  return is_fmod ? remainder : with_divisors_sign(remainder, in.integer(1));
}

Element sqrt_element(const Operands& in) {
  if (arithmetic().approximates()) return sqrt(in.exact(0));
  return std::sqrt(in.real[0]);
}

Element reciprocal_element(const Operands& in) {
  if (arithmetic().approximates()) return exactly(1) / in.exact(0);
  return 1 / in.real[0];
}

Element round_element(const Operands& in) { return std::nearbyint(in.real[0]); }
Element floor_element(const Operands& in) { return std::floor(in.real[0]); }
Element ceil_element(const Operands& in) { return std::ceil(in.real[0]); }

Element bit_shift_element(const Operands& in) {
  const int width = 8 * bytes_of(in.type());
  if (in.integer(1) >= width) return Integer{0};
  const bool is_left = in.is_first_choice;
  return Integer{is_left ? in.bits[0] << in.bits[1] : in.bits[0] >> in.bits[1]};
}

void favour_nonzero_divisors(Case& test_case) {
  Tensor& divisors = test_case.input(1);
  if (is_float(divisors.dtype)) return;
  const auto is_nonzero = [](double x) { return x != 0; };
  mend_values(divisors, is_nonzero, [](double) { return 1.0; });
}

// Up to one more than the width.
void favour_short_shifts(Case& test_case) {
  Tensor& shifts = test_case.input(1);
  const double limit = 8 * bytes_of(shifts.dtype) + 2;
  const auto is_short = [&](double x) { return x < limit; };
  mend_values(shifts, is_short, [&](double x) { return std::fmod(x, limit); });
}

// It touches only the sign bit, so a NaN keeps the rest.
Operator sign_bit_operator(const char* name, TypeSet types, ElementFunction function, const char* edges) {
  Operator op = unary(name, types, function, "exact", edges);
  op.nan_bits = NanBits::Copied;
  return op;
}

Operator div_operator() {
  Operator op = binary("Div", kNumbers, div_element, "correctly rounded; integers toward zero",
                       "An integer divided by 0, and the least integer by -1, are not judged.");
  op.favour = favour_nonzero_divisors;
  return op;
}

Operator mod_operator() {
  Operator op = binary("Mod", kNumbers, mod_element, "exact",
                       "The result has the divisor's sign, or the dividend's with `fmod`. Integer cases that Div does "
                       "not judge are not judged.",
                       {flag_attribute("fmod", 0)});
  op.favour = favour_nonzero_divisors;
  return op;
}

Operator bit_shift_operator() {
  return elementwise(bit_shift_element,
                     {.name = "BitShift",
                      .inputs = {Port{"X", kUnsignedIntegers}, Port{"Y", kUnsignedIntegers}.typed_as(0)},
                      .outputs = {Port{"Z", kUnsignedIntegers}.typed_as(0)},
                      .attributes = {required_attribute(choice_attribute("direction", {"LEFT", "RIGHT"}))},
                      .bound = "exact",
                      .edges = "A shift by the width or more gives 0.",
                      .favour = favour_short_shifts});
}

}  // namespace

void add_arithmetic(std::vector<Operator>& list) {
  constexpr const char* kRoundsOrWraps = "correctly rounded; integers wrap";
  list.push_back(sign_bit_operator("Neg", kSignedIntegers | kFloats, inlined<neg_element, 1>(),
                                   "Flips the sign of a zero. The least integer wraps."));
  list.push_back(
      sign_bit_operator("Abs", kNumbers, inlined<abs_element, 1>(), "-0 gives +0. The least integer wraps."));
  list.push_back(binary("Add", kNumbers, inlined<add_element, 2>(), kRoundsOrWraps, "As IEEE 754."));
  list.push_back(binary("Sub", kNumbers, inlined<sub_element, 2>(), kRoundsOrWraps, "As IEEE 754."));
  list.push_back(multiplying(binary("Mul", kNumbers, inlined<mul_element, 2>(), kRoundsOrWraps, "As IEEE 754.")));
  list.push_back(div_operator());
  list.push_back(mod_operator());
  list.push_back(unary("Sqrt", kFloats, sqrt_element, "correctly rounded", "-0 gives -0."));
  list.push_back(unary("Reciprocal", kFloats, reciprocal_element, "correctly rounded", "As IEEE 754."));
  list.push_back(unary("Round", kFloats, round_element, "exact", "Ties go to even. A zero keeps the input's sign."));
  list.push_back(unary("Floor", kFloats, floor_element, "exact", "A zero keeps the input's sign."));
  list.push_back(unary("Ceil", kFloats, ceil_element, "exact", "A zero keeps the input's sign."));
  list.push_back(bit_shift_operator());
}

}  // namespace warpcheck
