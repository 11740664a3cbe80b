#pragma once

#include <string>
#include <string_view>

namespace warpcheck {

inline constexpr int kMaxNesting = 64;

// Turns JSON as people save it into strict JSON in UTF-8, line for line: it takes UTF-16, comments, trailing commas,
// and Python's bare NaN and Infinity. Throws Error.
std::string strict_json(std::string_view bytes);

// As a JSON string, with bytes that are not UTF-8 replaced.
std::string quote_json(const std::string& text);

}  // namespace warpcheck
