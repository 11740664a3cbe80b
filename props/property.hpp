// The property that `warpcheck test` checks: every case that the contract admits passes.
#pragma once

#include "search/checker.hpp"

namespace warpcheck {

// Case i depends only on the seed, the kernel and i. The ordinary cases come first.
Recipe recipe_for(const Kernel& kernel, uint64_t seed, int64_t index, int size = kFullSize);

// Checks the request's cases.
Reply check_property(Checker& checker, const Request& request);

}  // namespace warpcheck
