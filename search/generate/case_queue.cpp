#include "search/generate/case_queue.hpp"

#include <algorithm>

namespace warpcheck {
namespace {

// In elements. A larger case gains nothing from being made early, and its memory is not worth keeping.
constexpr int64_t kLargestSmallInput = 4096;

bool is_small_case(const std::optional<Case>& test_case) {
  return !test_case || test_case->largest_input() <= kLargestSmallInput;
}

}  // namespace

void CaseQueue::draw_recipes_from(int64_t first) {
  drawn_ = 0;
  built_ = 0;
  begun_ = 0;
  // A search always runs its first case, even where that is past its end.
  const int64_t end = std::max(source_.end, first + 1);
  for (int64_t index = first; index < end && drawn_ < kLength; ++index) {
    const std::optional<Recipe> recipe = source_.draw(index);
    if (!recipe) continue;
    entries_[drawn_].recipe = *recipe;
    ++drawn_;
  }
}

const Recipe& CaseQueue::advance_to(int64_t index) {
  if (begun_ != 0) {
    std::optional<Case>& finished = entries_[begun_ - 1].test_case;
    if (!is_small_case(finished)) finished.reset();
  }
  if (begun_ == drawn_) draw_recipes_from(index);
  ++begun_;
  return entries_[begun_ - 1].recipe;
}

std::optional<Case>& CaseQueue::current_case() {
  const size_t end = source_.builds_with_users_code ? begun_ : drawn_;
  bool goes_on = built_ < begun_;
  while (goes_on) {
    Entry& entry = entries_[built_];
    source_.build(entry.test_case, entry.recipe);
    ++built_;
    goes_on = built_ < end && is_small_case(entry.test_case);
  }
  return entries_[begun_ - 1].test_case;
}

}  // namespace warpcheck
