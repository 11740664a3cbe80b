// Makes the random cases of a numbered search, a few at a time.
//
// The code that a small case runs through is several times the size of a processor's instruction cache. A step that is
// taken for several cases in a row finds its own code still there.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <utility>

#include "core/case.hpp"
#include "search/generate/values/recipe.hpp"

namespace warpcheck {

class CaseQueue {
 public:
  using Step = std::function<void(std::optional<Case>& test_case, const Recipe& recipe)>;

  struct Source {
    // Nothing for a number that the search will not ask for.
    std::function<std::optional<Recipe>(int64_t index)> draw;
    Step start;   // as start_case() does
    Step finish;  // and finish_case()
    int64_t end;  // one past the last number
    // If the user's code crashes or stalls, the current case is blamed. So it must not run for a later one.
    bool finishes_with_users_code;
  };

  explicit CaseQueue(Source source) : source_(std::move(source)) {}

  // Moves on to that case, which must be the next one that has a recipe.
  const Recipe& advance_to(int64_t index);
  // Nothing if the contract admits no such case. The caller may leave another in its place, whose memory is used again.
  std::optional<Case>& current_case();

 private:
  static constexpr size_t kLength = 32;

  struct Entry {
    Recipe recipe;
    std::optional<Case> test_case;
  };

  void start_cases_from(int64_t first);

  const Source source_;
  std::array<Entry, kLength> entries_;
  // Counts of the entries, from the first.
  size_t started_ = 0;
  size_t finished_ = 0;
  size_t begun_ = 0;
};

}  // namespace warpcheck
