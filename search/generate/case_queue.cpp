#include "search/generate/case_queue.hpp"

#include <algorithm>
#include <span>

namespace warpcheck {
namespace {

// In elements. A larger case gains nothing from being made early, and its memory is not worth keeping.
constexpr int64_t kLargestSmallInput = 4096;

bool is_small_case(const std::optional<Case>& test_case) {
  return !test_case || test_case->largest_input() <= kLargestSmallInput;
}

}  // namespace

void CaseQueue::start_cases_from(int64_t first) {
  started_ = 0;
  finished_ = 0;
  begun_ = 0;
  // A search always runs its first case, even where that is past its end.
  const int64_t end = std::max(source_.end, first + 1);
  for (int64_t index = first; index < end && started_ < kLength; ++index) {
    const std::optional<Recipe> recipe = source_.draw(index);
    if (!recipe) continue;
    entries_[started_].recipe = *recipe;
    ++started_;
  }
  for (Entry& entry : std::span(entries_).first(started_)) source_.start(entry.test_case, entry.recipe);
}

const Recipe& CaseQueue::advance_to(int64_t index) {
  if (begun_ != 0) {
    std::optional<Case>& used = entries_[begun_ - 1].test_case;
    if (!is_small_case(used)) used.reset();
  }
  if (begun_ == started_) start_cases_from(index);
  ++begun_;
  return entries_[begun_ - 1].recipe;
}

std::optional<Case>& CaseQueue::current_case() {
  const size_t end = source_.finishes_with_users_code ? begun_ : started_;
  bool goes_on = finished_ < begun_;
  while (goes_on) {
    Entry& entry = entries_[finished_];
    source_.finish(entry.test_case, entry.recipe);
    ++finished_;
    goes_on = finished_ < end && is_small_case(entry.test_case);
  }
  return entries_[begun_ - 1].test_case;
}

}  // namespace warpcheck
