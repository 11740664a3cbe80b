#include "formats/json_text.hpp"

#include <iconv.h>

#include <algorithm>
#include <nlohmann/json.hpp>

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
  if (word.empty() || (word[0] >= '0' && word[0] <= '9')) return false;
  const std::string lower = lower_case(word);
  return lower == "nan" || lower == "inf" || lower == "infinity";
}

}  // namespace

std::string strict_json(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) return strict_json(" " + from_utf16(bytes));
  std::string strict;
  strict.reserve(bytes.size());
  size_t open_comma = std::string::npos;  // a comma that follows a value, and that only blanks have followed
  char previous = '[';
  for (int depth = 0; !bytes.empty();) {
    const std::string_view token = bytes.substr(0, token_length(bytes));
    bytes.remove_prefix(token.size());
    const char first = token[0];
    if (first == '/' && token.size() > 1) {
      strict.append(std::ranges::count(token, '\n'), '\n') += ' ';
      continue;
    }
    const bool closes = first == ']' || first == '}';
    depth += (first == '[' || first == '{') - closes;
    if (depth > kMaxNesting) throw Error("it nests more than " + std::to_string(kMaxNesting) + " deep");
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
