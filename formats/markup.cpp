#include "formats/markup.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "formats/json_text.hpp"

namespace warpcheck {

std::string printable(const std::string& text) {
  std::string clean = valid_utf8(text);
  std::erase(clean, '\r');
  std::ranges::replace_if(
      clean, [](unsigned char c) { return (c < ' ' && c != '\n' && c != '\t') || c == 0x7f; }, '?');
  // XML also forbids U+FFFE and U+FFFF.
  for (const char* outcast : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
    for (size_t at = 0; (at = clean.find(outcast, at)) != std::string::npos;) clean.replace(at, 3, "?");
  }
  return clean;
}

std::string escape_html(const std::string& text) {
  std::string escaped;
  for (const char c : printable(text))
    escaped += std::string_view("<>&\"'").find(c) == std::string_view::npos ? std::string(1, c)
                                                                            : "&#" + std::to_string(c) + ';';
  return escaped;
}

std::string escape_markdown(const std::string& text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (std::string_view("\\`*_[]<>&|~#!$@:").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c == '\n' ? ' ' : c;
  }
  return escaped;
}

std::string fenced(const std::string& text, const std::string& language) {
  const std::string body = printable(text);
  std::string fence = "```";
  while (body.find(fence) != std::string::npos) fence += fence;
  return fence + language + '\n' + body + (body.ends_with('\n') ? "" : "\n") + fence + '\n';
}

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("/._-=+,:").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  return '\'' + join(split(word, '\''), "'\\''") + '\'';
}

}  // namespace warpcheck
