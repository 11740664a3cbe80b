#pragma once

#include <cstdint>
#include <string_view>

namespace warpcheck::emulator::ptx {

// Cuts PTX into words (names, directives, opcodes with their modifiers, numbers), strings and single marks.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) { advance(); }

  bool at_end() const { return token_.empty(); }
  std::string_view peek() const { return token_; }
  bool at_number() const { return !token_.empty() && token_[0] >= '0' && token_[0] <= '9'; }
  bool at_directive() const { return token_.starts_with('.'); }
  std::string_view next();
  bool take(std::string_view token);
  void expect(std::string_view token);
  std::string_view name();
  uint64_t integer();
  [[noreturn]] void fail(std::string_view wanted) const;

 private:
  void advance();
  void skip_blanks();

  std::string_view text_;
  std::string_view token_;
  size_t at_ = 0;
};

}  // namespace warpcheck::emulator::ptx
