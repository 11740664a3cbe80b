// Library functions, and the activations that are built from them.
#include <numbers>

#include "reference/functions.hpp"
#include "reference/operators/elementwise.hpp"
#include "reference/operators/families.hpp"

namespace warpcheck {
namespace {

template <Bound (*Function)(const Bound&)>
Operator library_function(const char* name, const char* bound, const char* edges) {
  return elementwise(
      name, {{"input", kFloats}}, {"output", kFloats, 0},
      [](const Operands& v) { return Element(Function(exactly(v.x[0]))); }, bound, edges);
}

// Adds the forms of Gelu that do not cancel for negative x, by erfc or by a sigmoid. They are near the true value, but
// for an error that grows with their exponent.
Bound with_accurate_forms(Bound bound, double x, long double value) {
  bound.value = static_cast<double>(value);
  const double exponent = x < 0 ? std::min(x * x * (1 - x / 10), 1000.0) : 0;
  return std::isfinite(bound.value) ? hull(bound, with_roundings(exactly(bound.value), 8 + 8 * exponent)) : bound;
}

// At -Inf the usual formulas give -Inf * 0, and the limit is 0.
Bound limit_or_nan() { return hull(exactly(0), exactly(kNaN)); }

Element gelu(const Operands& v) {
  if (v.x[0] == -kInfinity) return limit_or_nan();
  const Bound x = exactly(v.x[0]);
  const long double t = v.x[0];
  constexpr long double kRootTwoOverPi = std::numbers::sqrt2_v<long double> * std::numbers::inv_sqrtpi_v<long double>;
  const Bound cubic = x + product(constant(0.044715) * x, x, x);
  const Bound curve = v.is_first_choice
                          ? erf(x / constant(std::numbers::sqrt2))
                          : tanh(with_roundings(constant(static_cast<double>(kRootTwoOverPi)) * cubic, 2));
  // Two more roundings, for 0.5 x + 0.5 x curve and for x times a sigmoid.
  const Bound y = with_roundings(x * (exactly(0.5) * (exactly(1) + curve)), 4);
  if (!std::isfinite(v.x[0]) || !arithmetic().is_double()) {
    const double s = v.x[0];
    const double gate = v.is_first_choice
                            ? std::erfc(-s / std::numbers::sqrt2) / 2
                            : 1 / (1 + std::exp(-2 * static_cast<double>(kRootTwoOverPi) * (s + 0.044715 * s * s * s)));
    return with_accurate_forms(y, v.x[0], s * gate);
  }
  return with_accurate_forms(
      y, v.x[0],
      t * (v.is_first_choice ? std::erfc(-t / std::numbers::sqrt2_v<long double>) / 2
                             : 1 / (1 + std::exp(-2 * kRootTwoOverPi * (t + 0.044715L * t * t * t)))));
}

Element softplus(const Operands& v) {
  const Bound x = exactly(v.x[0]);
  Bound y = max(x, exactly(0)) + log1p(exp(-abs(x)));
  // log1p(exp(x)) is as good until it overflows, and PyTorch gives x itself above 20.
  if (v.x[0] < 80) y = hull(y, log1p(exp(x)));
  return v.x[0] > 20 ? hull(y, x) : y;
}

Element swish(const Operands& v) {
  const Bound x = exactly(v.x[0]);
  const Bound scaled = v.attribute[0] * x;
  const Bound y = hull(x * may_store(sigmoid(scaled)), x / (exactly(1) + exp(-scaled)));
  return std::isinf(v.x[0]) && scaled.value == -kInfinity ? hull(y, limit_or_nan()) : y;
}

Element elu(const Operands& v) {
  if (v.x[0] >= 0) return any_zero(v.x[0]);
  const Bound x = exactly(v.x[0]);
  const Bound alpha = may_store(v.attribute[0]);
  return hull(alpha * expm1(x), alpha * (exp(x) - exactly(1)));
}

Element leaky_relu(const Operands& v) {
  return v.x[0] >= 0 ? any_zero(v.x[0]) : may_store(v.attribute[0]) * exactly(v.x[0]);
}

Element integer_power(const Operands& v) {
  if (is_float(v.type(1))) {
    Bound y = pow(exactly(v.x[0]), exactly(v.x[1]));
    const bool fits = y.flags == 0 && y.lo >= static_cast<double>(least(v.type())) && y.hi <= info(v.type()).largest;
    if (!fits || round_to(arithmetic().step.type, v.x[0]) != v.x[0]) return anything();
    return Bound{y.value, std::trunc(y.lo), std::trunc(y.hi), 0};
  }
  if (v.n(1) < 0) return anything();
  uint64_t result = 1;
  auto square = static_cast<uint64_t>(v.n(0));
  for (uint64_t rest = v.bits[1]; rest != 0; rest >>= 1, square *= square) result *= (rest & 1) != 0 ? square : 1;
  return Integer{result};
}

Element power(const Operands& v) {
  if (!v.is_float()) return integer_power(v);
  // An exponent that the kernel's float cannot hold may have lost its parity.
  const bool fits = std::isnan(v.x[1]) || (round_to(arithmetic().step.type, v.x[1]) == v.x[1] &&
                                           (is_float(v.type(1)) || std::abs(v.x[1]) < 0x1p53));
  return fits ? pow(exactly(v.x[0]), exactly(v.x[1])) : anything();
}

Operator pow_operator() {
  Operator op = elementwise("Pow", {{"X", kIndices | kFloats}, {"Y", kNumbers}}, {"Z", kIndices | kFloats, 0}, power,
                            "4 ulp; 2 in float64. Integer powers are exact, and wrap",
                            "As C's pow. An integer to a negative integer, or out of range, is not judged.");
  op.favour = [](Case& c) {
    const bool has_integer_base = !is_float(c.input(0).dtype);
    const auto small = [](double limit) {
      return [limit](double x) { return std::isfinite(x) ? std::fmod(std::abs(x), limit) : 1.0; };
    };
    if (has_integer_base || !is_float(c.input(1).dtype)) {
      mend_values(
          c.input(1), [&](double x) { return x < 6 && x >= (has_integer_base ? 0 : -6); }, small(6));
    }
    if (has_integer_base && is_float(c.input(1).dtype))
      mend_values(
          c.input(0), [](double x) { return x >= 0 && x < 32; }, small(32));
  };
  return op;
}

}  // namespace

void add_math_elementwise(std::vector<Operator>& list) {
  list.push_back(library_function<exp>("Exp", "2 ulp; 1 in float64", "Overflows to Inf."));
  list.push_back(library_function<log>("Log", "1 ulp", "Zero gives -Inf, and a negative number NaN."));
  list.push_back(library_function<sin>("Sin", "2 ulp", "For arguments of any size. Inf gives NaN."));
  list.push_back(library_function<cos>("Cos", "2 ulp", "For arguments of any size. Inf gives NaN."));
  list.push_back(library_function<erf>("Erf", "2 ulp", "Exactly 1 or -1 far from zero."));
  list.push_back(library_function<tanh>("Tanh", "2 ulp; 1 in float64", "Exactly 1 or -1 far from zero."));
  list.push_back(unary(
      "Sigmoid", kFloats, [](const Operands& v) { return Element(sigmoid(exactly(v.x[0]))); },
      "that of `1 / (1 + exp(-x))`", "Accepts the zero that an overflowing exponential leaves, but no NaN."));
  list.push_back(unary("Softplus", kFloats, softplus, "that of `max(x, 0) + log1p(exp(-abs(x)))`",
                       "Large inputs must not overflow. Above 20, x itself is accepted."));
  list.push_back(unary("Gelu", kFloats, gelu, "that of `0.5 x (1 + erf(x / sqrt(2)))`, or of the tanh form",
                       "Large inputs must give x or 0. -Inf gives 0 or NaN.",
                       {choice_attribute("approximate", {"none", "tanh"})}));
  list.push_back(unary("Elu", kFloats, elu, "that of `alpha (exp(x) - 1)`", "Exact from zero up.",
                       {real_attribute("alpha", {1, 0.5, 2, 1.67326319})}));
  list.push_back(unary("LeakyRelu", kFloats, leaky_relu, "one rounding of `alpha x`",
                       "Exact from zero up. NaN gives NaN.", {real_attribute("alpha", {0.01, 0.2, 0.5, 2})}));
  list.push_back(unary("Swish", kFloats, swish, "that of `x sigmoid(alpha x)`",
                       "Accepts the zero that an overflowing exponential leaves. -Inf gives 0 or NaN.",
                       {real_attribute("alpha", {1, 1.702, 0.5})}));
  list.push_back(pow_operator());
}

}  // namespace warpcheck
