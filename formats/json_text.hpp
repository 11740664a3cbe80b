#pragma once

#include <string>
#include <string_view>

namespace warpcheck {

inline constexpr int kMaxNesting = 64;

// Turns JSON as people save it into strict JSON in UTF-8, line for line: it takes UTF-16, comments, trailing commas,
// and Python's bare NaN and Infinity. Throws Error, also for a repeated key, of which a parser would keep only the
// last.
std::string strict_json(std::string_view bytes);

// Sets one key of one of the file's "cases" to this JSON, or removes it if that is empty. All other text stays as it
// is, but for its encoding, which becomes UTF-8. The file must be a valid fixture.
std::string with_case_member(std::string_view bytes, size_t case_index, const std::string& key,
                             const std::string& value);

// With bytes that are not UTF-8 replaced.
std::string valid_utf8(const std::string& text);
// As a JSON string, with bytes that are not UTF-8 replaced.
std::string quote_json(const std::string& text);

}  // namespace warpcheck
