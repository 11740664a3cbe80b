// The property that `warpcheck test` checks: every case that the contract admits passes.
#pragma once

#include "search/checker.hpp"

namespace warpcheck {

// Case i depends only on the seed, the kernel and i. The ordinary cases come first.
Recipe recipe_for(const Kernel& kernel, uint64_t seed, int64_t index);

// Checks the request's cases. The reply's index is the last that ran; it stops early after a hang or at its time limit.
Reply check_property(Checker& checker, const Request& request);

}  // namespace warpcheck
