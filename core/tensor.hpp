// A tensor on the host, and the arithmetic of shapes.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/dtype.hpp"

namespace warpcheck {

using Shape = std::vector<int64_t>;

inline constexpr int64_t kMaxRank = 32;
inline constexpr int64_t kMaxElements = int64_t{1} << 28;
// cudaMalloc's alignment. A tensor's offset counts from such a boundary.
inline constexpr int64_t kAllocationAlignment = 256;

// Saturates, far above kMaxElements, where the product would overflow.
inline int64_t element_count(const Shape& shape) {
  constexpr int64_t kSaturated = int64_t{1} << 56;
  int64_t count = 1;
  for (const int64_t length : shape) {
    const bool overflows = __builtin_mul_overflow(count, length, &count);
    if (overflows || count > kSaturated) count = kSaturated;
  }
  return count;
}
Shape row_major_strides(const Shape& shape);
void write_row_major_strides(const Shape& shape, std::span<int64_t> strides);
// The index, on each axis, of a row-major position.
Shape unravel(int64_t position, const Shape& shape);
// By NumPy's rules. Nothing if the shapes do not broadcast.
std::optional<Shape> broadcast(const Shape& a, const Shape& b);
// Such as "[2, 3]".
std::string format_shape(const Shape& shape);

// A dense, row-major tensor. A case's outputs have a type, a shape and an offset, but no bytes.
struct Tensor {
  DType dtype = DType::Float32;
  Shape shape = {};
  int64_t offset = 0;  // bytes past an allocation boundary, on the device
  std::vector<uint8_t> bytes = {};
  Shape strides = {};  // on the device, in elements; none if it is dense there too. See view.hpp
  // In a result, the elements that blocks which did not run may have written. They hold zeros. Empty if there are none.
  std::vector<bool> unknown = {};

  static Tensor zeros(DType dtype, Shape shape);
  // The values are in row-major order, and are converted as bits_of does.
  static Tensor of(DType dtype, Shape shape, const std::vector<double>& values);

  // Makes it a new tensor of that type, with no axes and no bytes, and keeps its memory. Every member is named, so that
  // a new one does not compile until it is cleared too.
  void clear(DType type) {
    auto& [own_type, own_shape, own_offset, own_bytes, own_strides, own_unknown] = *this;
    own_type = type;
    own_shape.clear();
    own_offset = 0;
    own_bytes.clear();
    own_strides.clear();
    own_unknown.clear();
  }
  // Whether its memory is worth keeping for the next case. A larger tensor's own work hides the cost of allocating.
  bool is_worth_keeping() const { return bytes.capacity() <= kMostKeptBytes; }

  int64_t size() const { return element_count(shape); }
  int64_t rank() const { return std::ssize(shape); }

  bool is_known(int64_t position) const { return unknown.empty() || !unknown[position]; }

  uint64_t bits(int64_t position) const {
    switch (bytes_of(dtype)) {
      case 1: return load<uint8_t>(position);
      case 2: return load<uint16_t>(position);
      case 4: return load<uint32_t>(position);
      default: return load<uint64_t>(position);
    }
  }
  void set_bits(int64_t position, uint64_t element) {
    switch (bytes_of(dtype)) {
      case 1: return store<uint8_t>(position, element);
      case 2: return store<uint16_t>(position, element);
      case 4: return store<uint32_t>(position, element);
      default: return store<uint64_t>(position, element);
    }
  }
  double value(int64_t position) const { return value_of(dtype, bits(position)); }
  void set_value(int64_t position, double number) { set_bits(position, bits_of(dtype, number)); }
  Integer integer(int64_t position) const { return integer_of(dtype, bits(position)); }
  void set_integer(int64_t position, Integer number) { set_bits(position, integer_bits(dtype, number)); }
  std::vector<double> values() const;

  bool operator==(const Tensor&) const = default;
  void fields(auto& visit) { visit(dtype, shape, offset, bytes, strides); }

 private:
  static constexpr size_t kMostKeptBytes = 16 << 10;

  template <class Word>
  Word load(int64_t position) const {
    Word word;
    std::memcpy(&word, bytes.data() + position * sizeof(Word), sizeof(Word));
    return word;
  }
  template <class Word>
  void store(int64_t position, uint64_t element) {
    const auto word = static_cast<Word>(element);
    std::memcpy(bytes.data() + position * sizeof(Word), &word, sizeof(Word));
  }
};

// Such as "float32[2, 3]".
std::string format_type(const Tensor& tensor);

// Element `i` of the result is element start + sum(index[axis] * strides[axis]) of the source. This one copy serves
// to crop, transpose and broadcast.
Tensor strided_copy(const Tensor& source, const Shape& shape, const Shape& strides, int64_t start = 0);
Tensor broadcast_to(const Tensor& source, const Shape& shape);

}  // namespace warpcheck
