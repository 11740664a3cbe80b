// Changes to a fuzzer input that make sense for tensors: a size, a pattern, an offset, or one element.
#pragma once

#include "fuzz/codec.hpp"

namespace warpcheck {

class Mutator {
 public:
  explicit Mutator(const Kernel& kernel);

  void mutate(FuzzInput& input, Random& random) const;
  // One's layout with the other's values, or both sets of patches.
  static FuzzInput cross(const FuzzInput& a, const FuzzInput& b, Random& random);

  // An operand that the kernel compared, to be tried as an element or a size.
  void remember(uint32_t site, uint64_t operand) { compared_[site % compared_.size()] = operand; }

 private:
  void mutate_recipe(Recipe& recipe, Random& random) const;
  void mutate_patches(std::vector<Patch>& patches, Random& random) const;
  uint64_t draw_compared(Random& random) const;

  std::vector<DType> types_;  // of the inputs
  std::array<uint64_t, 256> compared_{};
};

}  // namespace warpcheck
