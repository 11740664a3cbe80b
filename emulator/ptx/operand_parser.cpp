#include "emulator/ptx/operand_parser.hpp"

#include <array>
#include <bit>
#include <charconv>
#include <utility>

namespace warpcheck::emulator::ptx {
namespace {

using Kind = Operand::Kind;

constexpr int kMaxDepth = 64;
// Loosest first. Inline assembly often leaves its constants unfolded, as in [%rd1 + 4 * 16].
constexpr std::array<std::string_view, 6> kOperators{"|", "^", "&", "<>", "+-", "*/"};
constexpr size_t kProductLevel = 5;

class OperandParser {
 public:
  explicit OperandParser(Lexer& lexer) : lexer_(lexer) {}

  Operand operand() {
    const Nesting nesting(*this);
    if (lexer_.take("[")) return address();
    if (lexer_.take("{")) return group(Kind::Vector, "}");
    if (lexer_.peek() == "(" && !starts_constant()) {
      lexer_.next();
      return group(Kind::List, ")");
    }
    Operand first = scalar();
    if (first.kind != Kind::Name || !lexer_.take("|")) return first;
    return {Kind::Pair, false, "", 0, {std::move(first), scalar()}};
  }

  void initializer(std::vector<Operand>& values) {
    const Nesting nesting(*this);
    if (lexer_.take("{")) {
      while (!lexer_.take("}")) {
        initializer(values);
        if (lexer_.peek() != "}") lexer_.expect(",");
      }
      return;
    }
    Operand value = lexer_.peek() == "generic" ? generic_address() : scalar();
    // 0xFF00(name) is one byte of an address. The mask stays as the operand's part.
    if (value.kind == Kind::Integer && lexer_.take("(")) {
      Operand mask = std::exchange(value, lexer_.peek() == "generic" ? generic_address() : scalar());
      value.parts = {std::move(mask)};
      lexer_.expect(")");
    }
    values.push_back(std::move(value));
  }

 private:
  struct Nesting {
    explicit Nesting(OperandParser& parser) : depth(parser.depth_) {
      if (++depth > kMaxDepth) parser.lexer_.fail("less nesting");
    }
    Nesting(const Nesting&) = delete;
    ~Nesting() { --depth; }
    int& depth;
  };

  bool starts_constant() const {
    Lexer ahead = lexer_;
    while (ahead.take("(") || ahead.take("-") || ahead.take("~")) {
    }
    return ahead.at_number() || ahead.peek() == "WARP_SZ";
  }

  Operand group(Kind kind, std::string_view closer) {
    Operand result{kind, false, "", 0, {}};
    while (!lexer_.take(closer)) {
      result.parts.push_back(operand());
      if (lexer_.peek() != closer) lexer_.expect(",");
    }
    return result;
  }

  // Textures put coordinates after the base. They are kept as parts, for the decoder to refuse.
  Operand address() {
    Operand result = scalar();
    result.kind = Kind::Address;
    while (lexer_.take(",")) result.parts.push_back(operand());
    lexer_.expect("]");
    return result;
  }

  Operand generic_address() {
    lexer_.next();
    lexer_.expect("(");
    Operand result = scalar();
    lexer_.expect(")");
    result.bits += offset();
    return result;
  }

  Operand scalar() {
    if (starts_constant()) return constant(0);
    const bool negated = lexer_.take("!");
    std::string name(lexer_.name());
    return {Kind::Name, negated, std::move(name), offset(), {}};
  }

  uint64_t offset() {
    uint64_t total = 0;
    while (lexer_.peek() == "+" || lexer_.peek() == "-") {
      const bool subtract = lexer_.next() == "-";
      const uint64_t term = constant(kProductLevel).bits;
      total += subtract ? -term : term;
    }
    return total;
  }

  Operand constant(size_t level) {
    if (level == kOperators.size()) return literal();
    Operand left = constant(level + 1);
    while (left.kind == Kind::Integer && lexer_.peek().size() == 1 &&
           kOperators[level].find(lexer_.peek()) != std::string_view::npos) {
      const std::string_view mark = lexer_.next();
      if (mark == "<" || mark == ">") lexer_.expect(mark);
      left.bits = fold(mark[0], left.bits, constant(level + 1).bits);
    }
    return left;
  }

  uint64_t fold(char operation, uint64_t a, uint64_t b) const {
    switch (operation) {
      case '|': return a | b;
      case '^': return a ^ b;
      case '&': return a & b;
      case '<': return a << (b & 63);
      case '>': return static_cast<int64_t>(a) >> (b & 63);
      case '+': return a + b;
      case '-': return a - b;
      case '*': return a * b;
      default:
        if (b == 0) lexer_.fail("a divisor other than zero");
        return b == UINT64_MAX ? -a : static_cast<int64_t>(a) / static_cast<int64_t>(b);
    }
  }

  Operand literal() {
    const Nesting nesting(*this);
    Operand value;
    if (lexer_.take("(")) {
      value = constant(0);
      lexer_.expect(")");
    } else if (lexer_.take("-")) {
      value = literal();
      const uint64_t sign = uint64_t{1} << (value.kind == Kind::Float32 ? 31 : 63);
      value.bits = value.kind == Kind::Integer ? -value.bits : value.bits ^ sign;
    } else if (lexer_.take("~")) {
      value.bits = ~literal().bits;
    } else if (lexer_.take("WARP_SZ")) {
      value.bits = 32;
    } else {
      value = number();
    }
    return value;
  }

  Operand number() {
    const std::string_view text = lexer_.peek();
    const char marker = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | ' ') : '\0';
    const char* const end = text.data() + text.size();
    Operand value;
    std::from_chars_result read{};
    if (marker == 'f' || marker == 'd') {
      value.kind = marker == 'f' ? Kind::Float32 : Kind::Float64;
      read = std::from_chars(text.data() + 2, end, value.bits, 16);
    } else if (marker != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
      double real = 0;
      read = std::from_chars(text.data(), end, real);
      value = {Kind::Float64, false, "", std::bit_cast<uint64_t>(real), {}};
    } else {
      value.bits = lexer_.integer();
      return value;
    }
    if (read.ec != std::errc{} || read.ptr != end) lexer_.fail("a number");
    lexer_.next();
    return value;
  }

  Lexer& lexer_;
  int depth_ = 0;
};

}  // namespace

Operand parse_operand(Lexer& lexer) { return OperandParser(lexer).operand(); }

std::vector<Operand> parse_initializer(Lexer& lexer) {
  std::vector<Operand> values;
  OperandParser(lexer).initializer(values);
  return values;
}

}  // namespace warpcheck::emulator::ptx
