// For tests that must hold of every built-in operator.
#pragma once

#include <vector>

#include "reference/registry.hpp"
#include "search/advice/signatures.hpp"

namespace warpcheck {

// Each takes any attributes. Operators that take no floats are left out.
inline std::vector<Kernel> float32_kernel_of_each_operator() {
  std::vector<Kernel> kernels;
  for (const Operator& op : operators()) {
    if ((op.inputs.front().types & types(DType::Float32)) == 0) continue;
    BindingText binding = plain_binding(op, DType::Float32);
    binding.takes_attributes = true;
    kernels.push_back(Kernel::from(binding));
  }
  return kernels;
}

}  // namespace warpcheck
