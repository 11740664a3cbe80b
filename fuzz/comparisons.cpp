#include "fuzz/comparisons.hpp"

#include <algorithm>

namespace warpcheck {
namespace {

// Indices and sizes are smaller than this, and how near they come to each other says nothing.
constexpr uint64_t kLeastDataOperand = 1 << 18;
// The emulator's addresses, which differ from run to run, have a top byte from 1 to this.
constexpr uint64_t kLastAddressWindow = 5;
constexpr size_t kMostComparisonsOfACase = 128;
// It is odd, so it reaches every place. A stride of 1 would nearly always find the first of a run of operands.
constexpr size_t kOperandStride = 97;

bool is_address(uint64_t operand) {
  const uint64_t top_byte = operand >> 56;
  return top_byte >= 1 && top_byte <= kLastAddressWindow;
}

bool is_of_data(const TracedComparison& comparison) {
  if (is_address(comparison.left) || is_address(comparison.right)) return false;
  return std::max(comparison.left, comparison.right) >= kLeastDataOperand;
}

}  // namespace

void Comparisons::add(const TracedComparison& comparison) {
  const size_t place = 2 * comparison.site % kOperands;
  operands_[place] = comparison.left;
  operands_[place + 1] = comparison.right;
  if (is_of_data(comparison) && latest_.size() < kMostComparisonsOfACase) latest_.push_back(comparison);
}

uint64_t Comparisons::draw_operand(Random& random) const {
  const auto start = static_cast<size_t>(random.next());
  for (size_t i = 0; i < kOperands; ++i) {
    const uint64_t operand = operands_[(start + i * kOperandStride) % kOperands];
    if (operand != 0) return operand;
  }
  return 0;
}

}  // namespace warpcheck
