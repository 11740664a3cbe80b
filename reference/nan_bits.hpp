// Which NaNs a kernel may give if its contract says .keeps_nan_bits().
#pragma once

#include <vector>

#include "reference/kernel.hpp"

namespace warpcheck {

class KeptNans {
 public:
  // `expected` is the oracle's or the reference's value of one output, and must outlive this.
  KeptNans(const Kernel& kernel, const Case& test_case, const Tensor& expected);

  // The bits that a NaN may have there, in order. Empty if any will do, as where the operation makes a new NaN.
  const std::vector<uint64_t>& at(int64_t position);

 private:
  void add_payload(const Tensor& input, int64_t position);

  NanBits rule_;
  const Tensor& expected_;
  bool is_elementwise_;
  std::vector<Tensor> operands_;  // broadcast to the output
  std::vector<uint64_t> allowed_;
};

}  // namespace warpcheck
