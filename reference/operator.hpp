// One definition holds all that is known of an operator: its tensors, attributes, shapes, reference and bound.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/random.hpp"
#include "reference/expected.hpp"

namespace warpcheck {

// One bit for each DType.
using TypeSet = uint32_t;

template <class... Type>
constexpr TypeSet types(Type... type) {
  return ((TypeSet{1} << static_cast<int>(type)) | ...);
}

inline constexpr TypeSet kBool = types(DType::Bool);
inline constexpr TypeSet kSignedIntegers = types(DType::Int8, DType::Int16, DType::Int32, DType::Int64);
inline constexpr TypeSet kUnsignedIntegers = types(DType::UInt8, DType::UInt16, DType::UInt32, DType::UInt64);
inline constexpr TypeSet kIntegers = kSignedIntegers | kUnsignedIntegers;
inline constexpr TypeSet kIndices = types(DType::Int32, DType::Int64);
inline constexpr TypeSet kFloat8s = types(DType::Float8E4M3, DType::Float8E5M2);
inline constexpr TypeSet kFloats = types(DType::Float16, DType::BFloat16, DType::Float32, DType::Float64);
inline constexpr TypeSet kNumbers = kIntegers | kFloats;
inline constexpr TypeSet kAnyType = kNumbers | kBool | kFloat8s;

std::string format_types(TypeSet set);

// One input or output.
struct Port {
  std::string name;
  TypeSet types = kAnyType;
  int like = -1;         // the input whose type it shares
  bool loosely = false;  // it need only be a float if that input is, and an integer if that one is
  bool is_optional = false;
  bool may_drop_trailing_ones = false;  // a row statistic may be [rows] as well as [rows, 1]

  Port optional() const;
  Port loose() const;
};

struct AttributeSpec {
  enum class Kind : uint8_t {
    Plain,
    Axis,     // negative values count from the end
    Axes,     // the same, for a list in any order
    Ignored,  // it only repeats a tensor's type, or allows more precision
  };
  using Draw = std::function<std::optional<AttributeValue>(Random&, int64_t rank)>;

  std::string name;
  AttributeValue fallback;  // its default; or, if it has none, any value of its type
  Draw draw = {};
  Kind kind = Kind::Plain;
  bool has_default = true;
  // What a case that leaves it out means. If this is null too, it is required.
  AttributeValue (*implied)(const Case&) = nullptr;
  // The values that ONNX allows, where there are only a few.
  std::vector<AttributeValue> allowed = {};
};

AttributeSpec flag_attribute(std::string name, int64_t fallback);
AttributeSpec choice_attribute(std::string name, std::vector<AttributeValue> choices);  // the first is the default
AttributeSpec real_attribute(std::string name, std::vector<double> typical);            // the first is the default
AttributeSpec axis_attribute(int64_t fallback);
AttributeSpec ignored_attribute(std::string name);

// Hands sizes to an operator that is drawing its inputs' shapes. The generator decides how large they are.
class ShapeSource {
 public:
  ShapeSource(const Case& with_attributes, int64_t chosen_rank, std::span<const int64_t> sizes, uint64_t seed)
      : draft(with_attributes), rank(chosen_rank), random(seed), sizes_(sizes) {}

  int64_t size() { return used_ < sizes_.size() ? sizes_[used_++] : 1; }
  Shape shape(int64_t axes);
  Shape shape() { return shape(rank); }
  // A shape that broadcasts to the given one, and is often equal to it.
  Shape broadcastable(const Shape& full);
  size_t used() const { return used_; }

  const Case& draft;  // its attributes are set, and its slots say which tensors there are
  int64_t rank;
  Random random;
  bool varies_broadcasting = true;

 private:
  std::span<const int64_t> sizes_;
  size_t used_ = 0;
};

using Shapes = std::vector<Shape>;

// What .keeps_nan_bits() can ask of an operator.
enum class NanBits : uint8_t {
  Unspecified,
  Payload,  // a NaN result has the payload of a NaN operand
  Copied,   // it has exactly the oracle's bits
};

struct Operator {
  std::string name;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<AttributeSpec> attributes = {};
  std::string bound = {};  // for the manual
  std::string edges = {};

  int64_t min_rank = 0;  // of the first input
  int64_t max_rank = kMaxRank;
  bool is_elementwise = false;
  NanBits nan_bits = NanBits::Unspecified;
  // The shape of every input, present or not.
  std::function<Shapes(ShapeSource&)> draw_shapes = {};
  // The shape of every output; nothing if the inputs' shapes or the attributes do not fit.
  std::function<std::optional<Shapes>(const Case&)> infer = {};
  // `expected` has an entry for each output, which is empty for one that is left out.
  std::function<void(const Case&, std::span<Expected> expected)> evaluate = {};

  // The rest are optional.
  // How many element operations a case takes, beyond touching each element.
  std::function<int64_t(const Case&)> work = {};
  // Makes inputs valid, as indices must be, and says whether they are.
  std::function<void(Case&)> prepare = {};
  std::function<bool(const Case&)> is_valid = {};
  // Moves generated values to where the result is defined. Most cases get this, not all.
  std::function<void(Case&)> favour = {};
  // Whether the operator leaves the order of its outputs open, and what then puts a kernel's in the oracle's order.
  std::function<bool(const Case&)> is_unordered = {};
  std::function<void(const Case&, std::vector<Slot>& outputs)> arrange = {};

  const AttributeSpec* attribute(std::string_view attribute_name) const;
};

inline Operator with_nan_bits(NanBits rule, Operator op) {
  op.nan_bits = rule;
  return op;
}

// In [0, rank), or nothing.
std::optional<int64_t> normalize_axis(int64_t axis, int64_t rank);

// A tensor seen as [outer, length, inner], around one axis or a run of axes. A line runs along the middle.
struct Lines {
  Lines(const Shape& shape, int64_t first_axis, int64_t end_axis);
  Lines(const Shape& shape, int64_t axis) : Lines(shape, axis, axis + 1) {}

  int64_t count() const { return outer * inner; }
  int64_t position(int64_t line, int64_t index) const {
    return inner == 1 ? line * length + index : (line / inner * length + index) * inner + line % inner;
  }
  void read(const Tensor& tensor, int64_t line, std::vector<double>& values) const;

  int64_t outer, length, inner;
};

}  // namespace warpcheck
