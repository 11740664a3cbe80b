// Cast, QuantizeLinear and DequantizeLinear.
#include "reference/operators/elementwise.hpp"
#include "reference/operators/families.hpp"

namespace warpcheck {
namespace {

constexpr TypeSet kQuantized = types(DType::Int8, DType::UInt8, DType::Int16, DType::UInt16) | kFloat8s;
constexpr TypeSet kScales = types(DType::Float16, DType::BFloat16, DType::Float32);

// Rounded to odd, so that the later rounding to a narrower float is the only one that counts.
double to_odd(Integer value) {
  const auto nearest = static_cast<double>(value);
  const auto back = static_cast<Integer>(nearest);
  if (back == value || (std::bit_cast<uint64_t>(nearest) & 1) != 0) return nearest;
  return std::nextafter(nearest, back < value ? kInfinity : -kInfinity);
}

double saturated(const Operands& v, double value, bool saturates) {
  const DType type = v.result_type();
  return saturates && bytes_of(type) == 1 && !std::isnan(value)
             ? std::clamp(value, -info(type).largest, info(type).largest)
             : value;
}

bool fits_integer(DType type, double value) {
  return std::abs(value) < 0x1p65 && static_cast<Integer>(value) >= least(type) &&
         static_cast<Integer>(value) <= greatest(type);
}

Element cast(const Operands& v) {
  const DType to = v.result_type();
  if (to == DType::Bool) return v.x[0] != 0;
  if (is_float(to))
    return saturated(v, v.is_float() || to == DType::Float64 ? v.x[0] : to_odd(v.n(0)), v.attribute[0].value != 0);
  if (!v.is_float()) return v.n(0);
  return fits_integer(to, v.x[0]) ? Element(static_cast<Integer>(v.x[0])) : anything();
}

Operator cast_operator() {
  Operator op = elementwise(
      "Cast", {{"input"}}, {"output"}, cast, "correctly rounded; to an integer, toward zero; between integers, wraps",
      "`to` is the output's type. Overflow gives Inf, but float8 saturates unless `saturate` is 0. A NaN or an "
      "out-of-range float to an integer is not judged.",
      {flag_attribute("saturate", 1), ignored_attribute("to"), ignored_attribute("round_mode")});
  op.favour = [](Case& c) {
    const DType to = c.output(0).dtype;
    if (!is_float(c.input(0).dtype) || is_float(to) || to == DType::Bool) return;
    mend_values(
        c.input(0), [&](double x) { return fits_integer(to, x); },
        [&](double x) { return std::isfinite(x) ? std::fmod(std::abs(x), info(to).largest) : 0.0; });
  };
  return op;
}

double zero_point(const Operands& v) { return v.whole.has_input(2) ? v.x[2] : 0; }

// ONNX divides in the scale's precision. With a 16-bit scale, a kernel that keeps float32 is right too.
Element quantize(const Operands& v) {
  const DType to = v.result_type();
  const double single = round_to(DType::Float32, round_to(DType::Float32, v.x[0]) / v.x[1]);
  const auto finish = [&](double quotient) {
    if (is_float(to))
      return round_to(to, saturated(v, round_to(DType::Float32, quotient + zero_point(v)), v.attribute[2].value != 0));
    return round_to(to, std::nearbyint(quotient) + zero_point(v));
  };
  if (std::isnan(single) && !is_float(to)) return anything();
  Bound result = hull(exactly(finish(round_to(v.type(1), single))), exactly(finish(single)));
  if (arithmetic().fast_math) {
    const Bound quotient = exactly(v.x[0]) / exactly(v.x[1]);
    if (quotient.flags != 0) return anything();
    result = hull(result, hull(exactly(finish(quotient.lo)), exactly(finish(quotient.hi))));
  }
  return result;
}

Element dequantize(const Operands& v) {
  const double shifted = v.x[0] - zero_point(v);
  Bound result = exactly(shifted * v.x[1]);
  for (const DType type : {DType::Float32, v.type(1)}) {
    result = hull(result, exactly(round_to(DType::Float32, round_to(type, shifted) * v.x[1])));
  }
  return result;
}

// Whether the scale is one number, one for each index of the axis, or one for each block along it.
enum class Granularity : uint8_t { Tensor, Axis, Block, Invalid };

Shape blocked_shape(Shape shape, int64_t axis, int64_t block) {
  shape[axis] = (shape[axis] + block - 1) / block;
  return shape;
}

Granularity granularity_of(const Case& c) {
  const Shape& x = c.input(0).shape;
  const Tensor& scale = c.input(1);
  const int64_t block = c.integer("block_size");
  if (block < 0 || (c.has_input(2) && c.input(2).shape != scale.shape && (c.input(2).size() != 1 || scale.size() != 1)))
    return Granularity::Invalid;
  if (block == 0 && scale.rank() <= 1 && scale.size() == 1) return Granularity::Tensor;
  const std::optional<int64_t> axis = normalize_axis(c.integer("axis"), std::ssize(x));
  if (!axis) return Granularity::Invalid;
  if (block == 0) return scale.shape == Shape{x[*axis]} ? Granularity::Axis : Granularity::Invalid;
  return scale.shape == blocked_shape(x, *axis, block) ? Granularity::Block : Granularity::Invalid;
}

// The scale or zero point of each element.
Tensor spread(const Case& c, const Tensor& compact) {
  const Granularity granularity = granularity_of(c);
  if (granularity == Granularity::Tensor) return compact;
  const Shape& shape = c.input(0).shape;
  const int64_t axis = *normalize_axis(c.integer("axis"), std::ssize(shape));
  const Lines lines(shape, axis);
  const Lines blocks = granularity == Granularity::Block ? Lines(compact.shape, axis) : lines;
  const int64_t block = c.integer("block_size");
  Tensor full = Tensor::zeros(compact.dtype, shape);
  for (int64_t line = 0; line < lines.count(); ++line) {
    for (int64_t i = 0; i < lines.length; ++i)
      full.set_bits(lines.position(line, i), compact.bits(block == 0 ? i : blocks.position(line, i / block)));
  }
  return full;
}

Operator linear(Operator op, ElementFunction function) {
  const AttributeSpec block{"block_size", int64_t{0}, [](Random& random, int64_t) {
                              return random.pick<int64_t>({0, 0, 0, 2, 3, 32});
                            }};
  op.attributes.insert(op.attributes.begin(), {axis_attribute(1), block});
  op.attributes.push_back(ignored_attribute("output_dtype"));
  op.draw_shapes = [](ShapeSource& source) {
    const Shape x = source.shape();
    const std::optional<int64_t> axis = normalize_axis(source.draft.integer("axis"), source.rank);
    const int64_t block_size = source.draft.integer("block_size");
    Shape scale;
    if (axis && block_size > 0) scale = blocked_shape(x, *axis, block_size);
    if (axis && block_size == 0 && source.varies_broadcasting && source.random.one_in(2)) scale = {x[*axis]};
    return Shapes{x, scale, scale};
  };
  op.infer = [](const Case& c) {
    return granularity_of(c) == Granularity::Invalid ? std::nullopt : std::optional(Shapes{c.input(0).shape});
  };
  op.evaluate = [function, specs = op.attributes](const Case& c, std::span<Expected> expected) {
    const Tensor scale = spread(c, c.input(1));
    const Slot zero = c.has_input(2) ? Slot(spread(c, c.input(2))) : std::nullopt;
    evaluate_elements(c, {&c.input(0), &scale, zero ? &*zero : nullptr}, specs, function, expected[0]);
  };
  op.favour = [](Case& c) {
    mend_values(
        c.input(1), [](double x) { return x > 0 && std::isfinite(x); },
        [](double x) { return std::isnormal(x) ? -x : 0.5; });
  };
  return op;
}

}  // namespace

void add_conversions(std::vector<Operator>& list) {
  list.push_back(cast_operator());
  list.push_back(linear(
      {"QuantizeLinear",
       {{"x", kScales | types(DType::Int32)}, {"y_scale", kScales}, Port{"y_zero_point", kQuantized}.optional()},
       {{"y", kQuantized, 2}},
       {flag_attribute("saturate", 1), ignored_attribute("precision")},
       "exact: `x / y_scale` in the scale's precision or in float32, ties to even, plus the zero point, saturated",
       "A NaN into an integer type is not judged."},
      quantize));
  list.push_back(linear({"DequantizeLinear",
                         {{"x", kQuantized | types(DType::Int32)},
                          {"x_scale", kScales},
                          Port{"x_zero_point", kQuantized | types(DType::Int32), 0}.optional()},
                         {{"y", kScales}},
                         {},
                         "`(x - x_zero_point) x_scale`, with the difference exact or rounded to the scale's type",
                         "A zero may have either sign."},
                        dequantize));
}

}  // namespace warpcheck
