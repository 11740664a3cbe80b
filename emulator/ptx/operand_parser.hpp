#pragma once

#include <vector>

#include "emulator/ptx/lexer.hpp"
#include "emulator/ptx/syntax.hpp"

namespace warpcheck::emulator::ptx {

Operand parse_operand(Lexer& lexer);
std::vector<Operand> parse_initializer(Lexer& lexer);

}  // namespace warpcheck::emulator::ptx
