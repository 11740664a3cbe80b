#include "formats/json_text.hpp"

#include <iconv.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warpcheck {
namespace {

std::string from_utf16(std::string_view bytes) {
  std::string text(bytes.size() * 2, '\0');
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  const bool converted = iconv(converter, &in, &in_left, &out, &out_left) != static_cast<size_t>(-1);
  iconv_close(converter);
  if (!converted) throw Error("it starts as UTF-16, but is not");
  text.resize(text.size() - out_left);
  return text;
}

// The length of the string, comment, word or mark that the text starts with.
size_t token_length(std::string_view text) {
  size_t end = 1;
  if (text[0] == '"') {
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    ++end;
  } else if (text.starts_with("//")) {
    end = text.find('\n');
  } else if (text.starts_with("/*")) {
    end = text.find("*/", 2);
    if (end == std::string_view::npos) throw Error("a /* comment is never closed");
    end += 2;
  } else if (std::isalnum(static_cast<unsigned char>(text[0])) != 0 || text[0] == '-' || text[0] == '+') {
    end = text.find_first_of(",:[]{}\"/ \t\r\n");
  }
  return std::min(end, text.size());
}

bool is_bare_special(std::string_view word) {
  if (word[0] == '-' || word[0] == '+') word.remove_prefix(1);
  if (word.empty() || std::isalpha(static_cast<unsigned char>(word[0])) == 0) return false;
  const std::string lower = lower_case(word);
  return lower == "nan" || lower == "inf" || lower == "infinity";
}

bool is_utf16(std::string_view bytes) { return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"); }

// The text's tokens, without its blanks and comments.
std::vector<std::string_view> significant_tokens(std::string_view text) {
  std::vector<std::string_view> tokens;
  for (size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    length = token_length(text);
    if (text[0] != '/' && static_cast<unsigned char>(text[0]) > ' ' && static_cast<unsigned char>(text[0]) < 0x80)
      tokens.push_back(text.substr(0, length));
  }
  return tokens;
}

// The index after the value that starts at `at`.
size_t skip_value(const std::vector<std::string_view>& tokens, size_t at) {
  for (int depth = 0;;) {
    const char mark = tokens.at(at++)[0];
    depth += (mark == '[' || mark == '{') - (mark == ']' || mark == '}');
    if (depth <= 0) return at;
  }
}

// The index of the key in the object that starts at `at`, or else of its closing brace.
size_t find_key(const std::vector<std::string_view>& tokens, size_t at, const std::string& key) {
  for (++at; tokens.at(at) != "}" && nlohmann::json::parse(tokens[at]) != key;) {
    at = skip_value(tokens, at + 2);
    at += tokens.at(at) == "," ? 1 : 0;
  }
  return at;
}

}  // namespace

std::string with_case_member(std::string_view bytes, size_t case_index, const std::string& key,
                             const std::string& value) {
  std::string text = is_utf16(bytes) ? from_utf16(bytes) : std::string(bytes);
  const std::vector<std::string_view> tokens = significant_tokens(text);
  const auto start_of = [&](size_t token) { return static_cast<size_t>(tokens.at(token).data() - text.data()); };
  const auto end_of = [&](size_t token) { return start_of(token) + tokens[token].size(); };
  size_t object = find_key(tokens, 0, "cases") + 3;
  for (size_t i = 0; i < case_index; ++i) object = skip_value(tokens, object) + 1;
  const size_t member = find_key(tokens, object, key);
  if (tokens[member] == "}") {
    // It goes first, after the same blanks as the member that was first.
    const size_t from = end_of(object);
    const std::string blanks = text.substr(from, text.find_first_not_of(" \t\r\n", from) - from);
    return value.empty() ? text : text.insert(from, blanks + quote_json(key) + ": " + value + ',');
  }
  const size_t after = skip_value(tokens, member + 2);
  if (!value.empty()) return text.replace(start_of(member + 2), end_of(after - 1) - start_of(member + 2), value);
  // One comma goes with it: the one after it, or the one before if it is last.
  const bool is_last = tokens.at(after) != ",";
  const size_t from = is_last ? start_of(member - 1) : text.find_last_not_of(" \t\r\n", start_of(member) - 1) + 1;
  return text.erase(from, end_of(is_last ? after - 1 : after) - from);
}

std::string valid_utf8(const std::string& text) { return nlohmann::json::parse(quote_json(text)); }

std::string strict_json(std::string_view bytes) {
  if (is_utf16(bytes)) return strict_json(" " + from_utf16(bytes));
  std::vector<std::set<std::string_view>> keys;  // of each list or object that is open
  std::string_view last_string;
  std::string strict;
  strict.reserve(bytes.size());
  size_t open_comma = std::string::npos;  // a comma that follows a value, and that only blanks have followed
  char previous = '[';
  while (!bytes.empty()) {
    const std::string_view token = bytes.substr(0, token_length(bytes));
    bytes.remove_prefix(token.size());
    const char first = token[0];
    if (first == '/' && token.size() > 1) {
      strict.append(std::ranges::count(token, '\n'), '\n') += ' ';
      continue;
    }
    const bool closes = first == ']' || first == '}';
    if (first == '[' || first == '{') keys.emplace_back();
    if (closes && !keys.empty()) keys.pop_back();
    if (keys.size() > kMaxNesting) throw Error("it nests more than " + std::to_string(kMaxNesting) + " deep");
    if (first == '"') last_string = token;
    if (first == ':' && previous == '"' && !keys.empty() && !keys.back().insert(last_string).second)
      throw Error("the key " + std::string(last_string.substr(0, 40)) + " appears twice in one object");
    if (closes && open_comma != std::string::npos) strict[open_comma] = ' ';
    if (std::isspace(static_cast<unsigned char>(first)) == 0) {
      open_comma = first == ',' && previous != '[' && previous != '{' ? strict.size() : std::string::npos;
      previous = first;
    }
    if (is_bare_special(token)) {
      strict.append(1, '"').append(token) += '"';
    } else {
      strict += token == "-0" ? "-0.0" : token;  // as an integer it would lose its sign
    }
  }
  return strict;
}

std::string quote_json(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace warpcheck
