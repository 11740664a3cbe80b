// Remembers what a kernel and its launcher have compared, so that the mutator can aim at the other side of a branch.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/random.hpp"

namespace warpcheck {

struct TracedComparison {
  uint32_t site = 0;  // tells one comparing instruction from another
  uint64_t left = 0;
  uint64_t right = 0;
  bool is_equality = false;
};

class Comparisons {
 public:
  void begin_case() { latest_.clear(); }
  void add(const TracedComparison& comparison);

  // Those of the latest case that look like data, and not like indices or addresses.
  const std::vector<TracedComparison>& latest() const { return latest_; }
  // An operand from any case; 0 if there is none.
  uint64_t draw_operand(Random& random) const;

 private:
  static constexpr size_t kOperands = 256;

  std::vector<TracedComparison> latest_;
  std::array<uint64_t, kOperands> operands_{};  // each site overwrites its own two; 0 is an empty place
};

}  // namespace warpcheck
