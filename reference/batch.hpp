// Takes rows out of a case, to see whether a kernel gives them the same bits in a smaller batch.
#pragma once

#include <vector>

#include "reference/kernel.hpp"

namespace warpcheck {

struct BatchSlice {
  Case test_case;
  int64_t first_row;  // of the whole case
};

// The first rows and the last, as few as the contract's shapes allow. The batch is the first axis of the first input
// and of every output; there are no slices if the operator works along it.
std::vector<BatchSlice> batch_slices(const Kernel& kernel, const Case& test_case);

}  // namespace warpcheck
