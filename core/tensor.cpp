#include "core/tensor.hpp"

#include <fmt/format.h>

#include "core/view.hpp"

namespace warpcheck {

Shape row_major_strides(const Shape& shape) {
  Shape strides(shape.size());
  write_row_major_strides(shape, strides);
  return strides;
}

void write_row_major_strides(const Shape& shape, std::span<int64_t> strides) {
  uint64_t stride = 1;  // unsigned, since the other axes of an empty tensor may be of any length
  for (int64_t axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    strides[axis] = static_cast<int64_t>(stride);
    stride *= shape[axis];
  }
}

Shape unravel(int64_t position, const Shape& shape) {
  Shape index(shape.size());
  for (int64_t axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    index[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return index;
}

std::optional<Shape> broadcast(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (size_t back = 1; back <= shorter.size(); ++back) {
    int64_t& length = result[result.size() - back];
    const int64_t other = shorter[shorter.size() - back];
    if (length == 1) length = other;
    if (other != 1 && other != length) return std::nullopt;
  }
  return result;
}

std::string format_shape(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

std::string format_type(const Tensor& tensor) {
  return std::string(name_of(tensor.dtype)) + format_shape(tensor.shape);
}

Tensor Tensor::zeros(DType dtype, Shape shape) {
  std::vector<uint8_t> bytes(element_count(shape) * bytes_of(dtype));
  return {.dtype = dtype, .shape = std::move(shape), .bytes = std::move(bytes)};
}

Tensor Tensor::of(DType dtype, Shape shape, const std::vector<double>& values) {
  Tensor tensor = zeros(dtype, std::move(shape));
  const int64_t count = tensor.size();
  for (int64_t i = 0; i < count; ++i) tensor.set_value(i, values.at(i));
  return tensor;
}

std::vector<double> Tensor::values() const {
  std::vector<double> result(size());
  for (int64_t i = 0; i < std::ssize(result); ++i) result[i] = value(i);
  return result;
}

Tensor strided_copy(const Tensor& source, const Shape& shape, const Shape& strides, int64_t start) {
  Tensor result = Tensor::zeros(source.dtype, shape);
  result.offset = source.offset;
  for_each_place(shape, strides, [&](int64_t to, int64_t from) { result.set_bits(to, source.bits(start + from)); });
  return result;
}

Tensor broadcast_to(const Tensor& source, const Shape& shape) {
  if (source.shape == shape) return source;
  Shape strides = row_major_strides(source.shape);
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (source.shape[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), shape.size() - strides.size(), 0);
  return strided_copy(source, shape, strides);
}

}  // namespace warpcheck
