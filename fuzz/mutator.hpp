// Changes to a fuzzer input that make sense for tensors: a size, a pattern, an offset, or one element.
#pragma once

#include "fuzz/codec.hpp"

namespace warpcheck {

// What the kernel and its launcher have compared.
class Comparisons {
 public:
  struct Pair {
    uint32_t site;
    uint64_t a, b;
    bool is_equality;
  };

  void begin_case() { latest_.clear(); }
  void add(const Pair& pair);

  // Those of the latest case that look like data, and not like indices or addresses.
  const std::vector<Pair>& latest() const { return latest_; }
  // An operand from any case; 0 if there is none.
  uint64_t draw_operand(Random& random) const;

 private:
  std::vector<Pair> latest_;
  std::array<uint64_t, 256> operands_{};
};

class Mutator {
 public:
  Mutator(const Kernel& kernel, std::span<const PtxConstant> constants, const Comparisons& comparisons);

  void mutate(FuzzInput& input, Random& random) const;
  // One's layout with the other's values, or both sets of patches.
  static FuzzInput cross(const FuzzInput& a, const FuzzInput& b, Random& random);

 private:
  void mutate_recipe(Recipe& recipe, Random& random) const;
  void try_compared_size(Recipe& recipe, Random& random) const;
  void mutate_patches(std::vector<Patch>& patches, Random& random) const;
  uint64_t close_a_gap(uint64_t bits, Random& random) const;

  std::vector<DType> types_;  // of the inputs
  std::span<const PtxConstant> constants_;
  const Comparisons& comparisons_;
};

}  // namespace warpcheck
