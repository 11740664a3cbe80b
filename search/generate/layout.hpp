// Turns a recipe's sizes into shapes, attributes and offsets that a kernel's contract admits.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "reference/kernel.hpp"
#include "search/generate/values/recipe.hpp"

namespace warpcheck {

// A case with no values yet. Nothing if several tries found none; `why` then says what was wrong with one of them.
std::optional<Case> lay_out(const Kernel& kernel, const Recipe& recipe, std::string* why = nullptr);
// The same, in the memory of any other case. Returns whether there is one.
bool lay_out_in(Case& layout, const Kernel& kernel, const Recipe& recipe, std::string* why = nullptr);

// The steps of that. The first two set the draft's shapes, from the signature's sizes or from the operator's draws, and
// return whether they fit. The third gives it the recipe's offsets, views and schedule.
bool set_named_shapes(const Kernel& kernel, const Sizes& sizes, Case& draft);
bool set_drawn_shapes(const Kernel& kernel, ShapeSource& source, Case& draft);
void place_in_memory(const Kernel& kernel, const Recipe& recipe, Case& draft);

// The work of the kernel's smallest cases. Throws an Error that names the clause if nothing satisfies the contract, or
// if only sizes of 1 do, which would be an empty test, or if no case has the sizes of an `.example`.
int64_t check_satisfiable(const Kernel& kernel);

}  // namespace warpcheck
