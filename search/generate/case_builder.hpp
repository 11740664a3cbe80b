// Makes the case that a recipe describes, within a kernel's whole contract.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "reference/input_rules.hpp"
#include "search/generate/ptx_constants.hpp"
#include "search/generate/values/conform.hpp"
#include "search/generate/values/recipe.hpp"

namespace warpcheck {

// One element, set by the fuzzer on top of a recipe's pattern. Each field is reduced to its range.
struct Patch {
  uint64_t bits;
  uint32_t position;
  uint32_t input;  // counts only those that have elements
};

// If the contract rejects the recipe's own case, others that follow from the recipe are tried. Nothing if it rejects
// them all.
std::optional<Case> build_case(const InputRules& rules, const Recipe& recipe, std::span<const Patch> patches = {},
                               std::span<const PtxConstant> constants = {});
// Its two steps. The first makes a layout, in the memory of whatever case is there, and runs none of the user's code.
void start_case(std::optional<Case>& test_case, const Kernel& kernel, const Recipe& recipe);
void finish_case(std::optional<Case>& test_case, const InputRules& rules, const Recipe& recipe,
                 std::span<const Patch> patches, std::span<const PtxConstant> constants);

// Gives a layout the recipe's patterns, lets `arrange` change them, and fits the result to the contract. Returns
// whether the contract admits it.
bool fill_layout(const InputRules& rules, const Recipe& recipe, const std::function<void(Case&)>& arrange,
                 Random& random, Case& layout, std::span<const Patch> patches = {});

// Brings a case's values within the contract, and prepares them. Returns whether the contract then admits it.
bool fit_to_contract(const InputRules& rules, Case& test_case, Replacement replacement, Random& random);

}  // namespace warpcheck
