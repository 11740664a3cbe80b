// The tensors of a fixture.
#include <fmt/core.h>

#include "core/text.hpp"
#include "core/view.hpp"
#include "formats/json_field.hpp"

namespace warpcheck {
namespace {

using Json = nlohmann::json;

std::optional<uint64_t> from_integer(DType type, Integer value) {
  return value >= least(type) && value <= greatest(type) ? std::optional(integer_bits(type, value)) : std::nullopt;
}

// A float is rounded to the type, but must not overflow it.
std::optional<uint64_t> from_real(DType type, double value) {
  if (!is_float(type))
    return value == std::trunc(value) && std::abs(value) <= 0x1p53 ? from_integer(type, static_cast<Integer>(value))
                                                                   : std::nullopt;
  const double stored = round_to(type, value);
  return std::isnan(stored) == std::isnan(value) && std::isinf(stored) == std::isinf(value)
             ? std::optional(bits_of(type, value))
             : std::nullopt;
}

std::optional<uint64_t> from_text(DType type, const std::string& written) {
  std::string text = lower_case(trim(written));
  if (text.starts_with("0x")) {
    const std::optional<uint64_t> bits = parse_number<uint64_t>(std::string_view(text).substr(2), 16);
    return bits && *bits <= all_bits(type) ? bits : std::nullopt;
  }
  if (text.starts_with('+')) text.erase(0, 1);
  if (!is_float(type)) {
    if (const std::optional<int64_t> value = parse_number<int64_t>(text)) return from_integer(type, *value);
    if (const std::optional<uint64_t> value = parse_number<uint64_t>(text)) return from_integer(type, *value);
  }
  const std::optional<double> value = parse_number<double>(text);
  return value ? from_real(type, *value) : std::nullopt;
}

uint64_t read_element(const Field& place, const Json& json, DType type, int64_t index) {
  std::optional<uint64_t> bits;
  if (json.is_string()) {
    bits = from_text(type, json.get_ref<const std::string&>());
  } else if (json.is_boolean() && type == DType::Bool) {
    bits = json.get<bool>();
  } else if (json.is_number_integer() && !is_float(type)) {
    bits = from_integer(type, json.is_number_unsigned() ? Integer{json.get<uint64_t>()} : json.get<int64_t>());
  } else if (json.is_number()) {
    bits = from_real(type, json.get<double>());
  }
  if (!bits)
    place.fail(fmt::format("value {}, which is {}, does not fit {}", index, Field::excerpt(json), name_of(type)));
  return *bits;
}

// Nested lists must have the tensor's shape, and a flat one its count.
void flatten(const Field& values, const Json& json, const Shape& shape, size_t axis,
             std::vector<const Json*>& elements) {
  const bool fits = axis == shape.size() ? !json.is_array() : json.is_array() && std::ssize(json) == shape[axis];
  if (!fits) values.fail("the nested lists do not have the shape " + format_shape(shape));
  if (axis == shape.size()) return elements.push_back(&json);
  for (const Json& part : json) flatten(values, part, shape, axis + 1, elements);
}

Tensor read_values(const Field& values, const Tensor& layout) {
  const bool is_flat = values.json().is_array() && (values.json().empty() || !values.json()[0].is_array());
  if (is_flat && std::ssize(values.json()) != layout.size()) {
    values.fail(fmt::format("there are {} values, but the shape {} has {}", values.json().size(),
                            format_shape(layout.shape), layout.size()));
  }
  if (layout.rank() != 0) values.list();
  std::vector<const Json*> elements;
  flatten(values, values.json(), is_flat ? Shape{layout.size()} : layout.shape, 0, elements);
  Tensor tensor = Tensor::zeros(layout.dtype, layout.shape);
  for (int64_t i = 0; i < std::ssize(elements); ++i)
    tensor.set_bits(i, read_element(values, *elements[i], layout.dtype, i));
  return tensor;
}

Tensor read_sparse(const Field& data, const Tensor& layout) {
  const uint64_t fill = read_element(data["fill"], data["fill"].json(), layout.dtype, 0);
  const Field positions = data["positions"];
  const Field values = data["values"];
  if (positions.list().size() != values.list().size()) values.fail("there must be one value for each position");
  Tensor tensor = Tensor::zeros(layout.dtype, layout.shape);
  const int64_t count = tensor.size();
  for (int64_t i = 0; i < count && fill != 0; ++i) tensor.set_bits(i, fill);
  for (int64_t i = 0; i < std::ssize(values.json()); ++i) {
    tensor.set_bits(positions.at(i).integer(0, count - 1), read_element(values, values.json()[i], layout.dtype, i));
  }
  return tensor;
}

Tensor read_hex(const Field& field, const Tensor& layout) {
  const std::string& digits = field.text();
  const int64_t wanted = 2 * layout.size() * bytes_of(layout.dtype);
  if (std::ssize(digits) != wanted)
    field.fail(fmt::format("there are {} digits, but {} takes {}", digits.size(), format_type(layout), wanted));
  Tensor tensor = Tensor::zeros(layout.dtype, layout.shape);
  for (size_t i = 0; i < tensor.bytes.size(); ++i) {
    const std::optional<uint8_t> byte = parse_number<uint8_t>(std::string_view(digits).substr(2 * i, 2), 16);
    if (!byte || (layout.dtype == DType::Bool && *byte > 1)) field.fail(fmt::format("byte {} is not valid", i));
    tensor.bytes[i] = *byte;
  }
  return tensor;
}

Tensor read_wave(const Field& data, const Tensor& layout) {
  if (!is_float(layout.dtype)) data.fail(fmt::format("fillFloat32 cannot fill {}", name_of(layout.dtype)));
  const double sin_step = data["sinStep"].number();
  const double cos_step = data["cosStep"].number();
  Tensor tensor = Tensor::zeros(layout.dtype, layout.shape);
  for (int64_t i = 0, count = tensor.size(); i < count; ++i) {
    const auto at = static_cast<double>(i);
    tensor.set_value(i, round_to(DType::Float32, std::sin(at * sin_step) + std::cos(at * cos_step)));
  }
  return tensor;
}

}  // namespace

Tensor read_tensor_layout(const Field& tensor) {
  const std::optional<DType> type = parse_dtype(tensor["dtype"].text());
  if (!type) tensor["dtype"].fail_as("a type such as float32, float16, bfloat16, int64 or bool");
  Tensor layout{*type, {}, 0, {}};
  const Field shape = tensor["shape"];
  if (std::ssize(shape.list()) > kMaxRank) shape.fail(fmt::format("a tensor has at most {} axes", kMaxRank));
  for (size_t axis = 0; axis < shape.list().size(); ++axis)
    layout.shape.push_back(shape.at(axis).integer(0, kMaxElements));
  if (layout.size() > kMaxElements) shape.fail(fmt::format("a tensor has at most {} elements", kMaxElements));
  if (const std::optional<Field> offset = tensor.find("offset")) {
    layout.offset = offset->integer(0, kAllocationAlignment - 1);
    if (layout.offset % bytes_of(*type) != 0) offset->fail_as("a multiple of the element's size, in bytes");
  }
  if (const std::optional<Field> strides = tensor.find("strides")) {
    if (strides->list().size() != layout.shape.size()) strides->fail("there must be one for each axis");
    Shape steps;
    for (size_t axis = 0; axis < layout.shape.size(); ++axis)
      steps.push_back(strides->at(axis).integer(0, kMaxElements));
    set_strides(layout, steps);
    if (const std::optional<std::string> fault = view_fault(layout)) strides->fail(*fault);
  }
  return layout;
}

Tensor read_tensor_data(const Field& data, const Tensor& layout) {
  const std::string kind = data.json().is_object() ? data["kind"].text() : "";
  Tensor tensor;
  if (!data.json().is_object() || kind == "values") {
    tensor = read_values(data.json().is_object() ? data["values"] : data, layout);
  } else if (kind == "sparse") {
    tensor = read_sparse(data, layout);
  } else if (kind == "hex") {
    tensor = read_hex(data["bytes"], layout);
  } else if (kind == "fillFloat32") {
    tensor = read_wave(data, layout);
  } else {
    data["kind"].fail_as("values, sparse, hex or fillFloat32");
  }
  tensor.offset = layout.offset;
  tensor.strides = layout.strides;
  if (is_expanded(tensor) && tensor != as_stored(tensor))
    data.fail("the values differ along an axis whose stride is 0");
  return tensor;
}

}  // namespace warpcheck
