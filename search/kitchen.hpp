// Makes the case that a recipe describes, within a kernel's whole contract.
#pragma once

#include <optional>
#include <span>

#include "runner/harness.hpp"
#include "search/recipe.hpp"

namespace warpcheck {

// One element, set by the fuzzer on top of a recipe's pattern. Each field is reduced to its range.
struct Patch {
  uint64_t bits;
  uint32_t position;
  uint32_t input;
};

// Nothing if several tries all met the contract's `.where`, or its other clauses.
std::optional<Case> cook(const Harness& harness, const Recipe& recipe, std::span<const Patch> patches = {});

// The recipe for every bit pattern of an elementwise operator's inputs, if they total 16 bits or fewer.
std::optional<Recipe> sweep_recipe(const Kernel& kernel);

}  // namespace warpcheck
