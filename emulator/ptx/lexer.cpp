#include "emulator/ptx/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "emulator/ptx/syntax.hpp"

namespace warpcheck::emulator::ptx {
namespace {

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '$' ||
         c == '%' || c == '.';
}

}  // namespace

void Lexer::skip_blanks() {
  while (true) {
    while (at_ < text_.size() && static_cast<unsigned char>(text_[at_]) <= ' ') ++at_;
    const std::string_view start = text_.substr(at_, 2);
    if (start != "//" && start != "/*") return;
    const std::string_view closer = start == "//" ? "\n" : "*/";
    const size_t end = text_.find(closer, at_ + 2);
    at_ = end == std::string_view::npos ? text_.size() : end + closer.size();
  }
}

void Lexer::advance() {
  skip_blanks();
  const size_t start = at_;
  if (at_ < text_.size() && text_[at_++] == '"') {
    while (at_ < text_.size() && text_[at_] != '"') at_ += text_[at_] == '\\' ? 2 : 1;
    at_ = std::min(at_ + 1, text_.size());
  } else if (at_ > start && is_word_character(text_[start])) {
    const bool is_directive = text_[start] == '.';  // ".reg.b32" is two words
    while (at_ < text_.size() && !(is_directive && text_[at_] == '.')) {
      const bool exponent_sign = (text_[at_] == '-' || text_[at_] == '+') && (text_[at_ - 1] | ' ') == 'e' &&
                                 text_[start] >= '0' && text_[start] <= '9' && (text_[start + 1] | ' ') != 'x';
      if (text_.substr(at_, 2) == "::") {
        ++at_;
      } else if (!is_word_character(text_[at_]) && !exponent_sign) {
        break;
      }
      ++at_;
    }
  }
  token_ = text_.substr(start, at_ - start);
}

std::string_view Lexer::next() {
  if (at_end()) fail("more text");
  const std::string_view token = token_;
  advance();
  return token;
}

bool Lexer::take(std::string_view token) {
  if (token_ != token) return false;
  advance();
  return true;
}

void Lexer::expect(std::string_view token) {
  if (!take(token)) fail(fmt::format("'{}'", token));
}

std::string_view Lexer::name() {
  if (at_end() || at_number() || at_directive() || !is_word_character(token_[0])) fail("a name");
  return next();
}

uint64_t Lexer::integer() {
  std::string_view digits = token_;
  if (digits.ends_with('U')) digits.remove_suffix(1);
  int base = 10;
  if (digits.size() > 1 && digits[0] == '0') {
    const char marker = static_cast<char>(digits[1] | ' ');
    base = marker == 'x' ? 16 : marker == 'b' ? 2 : 8;
    digits.remove_prefix(base == 8 ? 1 : 2);
  }
  uint64_t value = 0;
  const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  if (read.ec != std::errc{} || read.ptr != digits.data() + digits.size()) fail("an integer");
  advance();
  return value;
}

void Lexer::fail(std::string_view wanted) const {
  throw SyntaxError(fmt::format("line {} of the PTX: expected {}, found {}",
                                1 + std::ranges::count(text_.substr(0, at_), '\n'), wanted,
                                at_end() ? "the end of the text" : fmt::format("'{}'", token_.substr(0, 60))));
}

}  // namespace warpcheck::emulator::ptx
