#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "search/session.hpp"

namespace warpcheck {

struct Arguments {
  std::string command;
  SessionOptions session;
  std::vector<std::string> operands;  // fixtures, a program's arguments, or operators
  std::optional<uint64_t> seed;
  std::optional<int64_t> cases;
  std::optional<double> seconds;
  bool runs_skipped = false;
  bool as_markdown = false;
  std::string json, junit, sarif;
};

// Gives an exit status instead, after printing help, the version or a usage error.
std::variant<Arguments, int> parse_arguments(int count, char** words);

uint64_t random_seed();

}  // namespace warpcheck
