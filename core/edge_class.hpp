// The kinds of edge that a case may have. A report counts them, to show what a search has tried.
#pragma once

#include <array>
#include <bitset>
#include <string_view>

#include "core/case.hpp"

namespace warpcheck {

inline constexpr std::array<std::string_view, 12> kEdgeClasses{
    "empty",    "scalar", "odd length", "axis over 1,024", "unaligned",     "strided",
    "in place", "NaN",    "Inf",        "subnormal",       "negative zero", "type's limit"};

using EdgeClasses = std::bitset<kEdgeClasses.size()>;

EdgeClasses edge_classes_of(const Case& test_case);

}  // namespace warpcheck
