#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warpcheck {

std::string lower_case(std::string_view text);
std::string_view trim(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

// "1 case", "2 cases".
std::string count_of(int64_t count, std::string_view noun);

// " Did you mean 'x'?" if one of the known names is close to `typed`, else nothing.
std::string suggestion(std::string_view typed, const std::vector<std::string>& known);

}  // namespace warpcheck
