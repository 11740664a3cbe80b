#include "core/edge_class.hpp"

namespace warpcheck {
namespace {

// In the order of kEdgeClasses.
enum Class : uint8_t {
  kEmpty,
  kScalar,
  kOdd,
  kLong,
  kUnaligned,
  kStrided,
  kInPlace,
  kNan,
  kInf,
  kSubnormal,
  kNegativeZero,
  kLimit
};

constexpr int64_t kMostThreads = 1024;

constexpr uint32_t bit_if(bool holds, Class which) { return holds ? 1U << which : 0; }

uint32_t layout_classes(const Tensor& tensor) {
  uint32_t found = bit_if(tensor.rank() == 0, kScalar) | bit_if(tensor.offset % 16 != 0, kUnaligned) |
                   bit_if(!tensor.strides.empty(), kStrided);
  for (const int64_t length : tensor.shape)
    found |= bit_if(length == 0, kEmpty) | bit_if(length > 1 && length % 2 != 0, kOdd) |
             bit_if(length > kMostThreads, kLong);
  return found;
}

template <class Word>
uint32_t value_classes(const Tensor& tensor) {
  const DType type = tensor.dtype;
  const auto sign = static_cast<Word>(sign_bit(type));
  const auto largest = static_cast<Word>(is_float(type) ? bits_of(type, info(type).largest) : greatest(type));
  const auto infinity = static_cast<Word>(has_infinity(type) ? largest + 1 : largest);
  const auto normal = static_cast<Word>(is_float(type) ? bits_of(type, smallest_normal(type)) : 0);
  const bool floats = is_float(type);
  uint32_t found = 0;
  for (size_t at = 0; at < tensor.bytes.size(); at += sizeof(Word)) {
    Word bits;
    std::memcpy(&bits, tensor.bytes.data() + at, sizeof(bits));
    const auto size = static_cast<Word>(bits & ~sign);
    if (!floats) {
      found |= bit_if(bits == largest || (bits == sign && info(type).is_signed), kLimit);
    } else if (static_cast<Word>(size - normal) >= static_cast<Word>(largest - normal)) {
      found |= bit_if(size > infinity, kNan) | bit_if(size > largest && size == infinity, kInf) |
               bit_if(size == largest, kLimit) | bit_if(size != 0 && size < normal, kSubnormal) |
               bit_if(bits == sign, kNegativeZero);
    }
  }
  return found;
}

}  // namespace

EdgeClasses edge_classes_of(const Case& test_case) {
  uint32_t found = bit_if(!test_case.in_place.empty(), kInPlace);
  for (const Slot& output : test_case.outputs) found |= output ? layout_classes(*output) : 0;
  for (const Slot& input : test_case.inputs) {
    if (!input) continue;
    found |= layout_classes(*input);
    if (input->dtype == DType::Bool) continue;
    switch (bytes_of(input->dtype)) {
      case 1: found |= value_classes<uint8_t>(*input); break;
      case 2: found |= value_classes<uint16_t>(*input); break;
      case 4: found |= value_classes<uint32_t>(*input); break;
      default: found |= value_classes<uint64_t>(*input);
    }
  }
  return found;
}

}  // namespace warpcheck
