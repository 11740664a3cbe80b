// For an element function so short that calling it would be most of the oracle's time.
#pragma once

#include <cstring>

#include "reference/operators/elementwise.hpp"

namespace warpcheck {

template <Element (*Function)(const Operands&), size_t InputCount>
[[gnu::flatten]] void evaluate_all_float32(const Case& test_case, Expected& expected) {
  std::array<const uint8_t*, InputCount> inputs{};
  for (size_t i = 0; i < InputCount; ++i) inputs[i] = test_case.input(i).bytes.data();
  uint8_t* const results = expected.value.bytes.data();
  const int64_t count = expected.value.size();
  for (int64_t at = 0; at < count; ++at) {
    Operands operands{.test_case = test_case, .first_type = DType::Float32};
    uint32_t bits = 0;
    for (size_t i = 0; i < InputCount; ++i) {
      std::memcpy(&bits, inputs[i] + at * sizeof(bits), sizeof(bits));
      operands.bits[i] = bits;
      operands.real[i] = std::bit_cast<float>(bits);
    }
    const Element element = Function(operands);
    if (element.kind == Element::Kind::Bits) {
      bits = static_cast<uint32_t>(element.bits);
    } else if (element.kind == Element::Kind::Real) {
      bits = std::bit_cast<uint32_t>(static_cast<float>(element.bound.value));
    } else {
      store(element, at, expected);
      continue;
    }
    std::memcpy(results + at * sizeof(bits), &bits, sizeof(bits));
  }
}

// The operator must have just so many inputs, and no attributes.
template <Element (*Function)(const Operands&), size_t InputCount>
constexpr ElementFunction inlined() {
  return {Function, evaluate_all_float32<Function, InputCount>};
}

}  // namespace warpcheck
