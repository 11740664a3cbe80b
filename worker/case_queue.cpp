#include "worker/case_queue.hpp"

#include <algorithm>
#include <utility>

#include "props/property.hpp"

namespace warpcheck {
namespace {

// In elements. A larger case gains nothing from being made early, and its memory is not worth keeping.
constexpr int64_t kLargestSmallInput = 4096;

bool is_small(const std::optional<Case>& test_case) {
  return !test_case || test_case->largest_input() <= kLargestSmallInput;
}

}  // namespace

CaseQueue::CaseQueue(LoadedKernels& kernels, const TestRequest& request, IsWanted is_wanted)
    : kernels_(kernels),
      request_(request),
      harness_(kernels.harness_for(request.scope.kernel)),
      is_wanted_(std::move(is_wanted)) {}

Recipe CaseQueue::recipe_of(int64_t index) const {
  return recipe_for(harness_.kernel(), request_.seed, index - request_.scope.plan.examples, request_.size);
}

void CaseQueue::draw_recipes_from(int64_t first) {
  drawn_ = 0;
  built_ = 0;
  begun_ = 0;
  // The search always runs its first case, even where that is past its end.
  const int64_t end = std::max(request_.scope.end, first + 1);
  for (int64_t index = first; index < end && drawn_ < kLength; ++index) {
    if (!is_wanted_(index)) continue;
    entries_[drawn_].recipe = recipe_of(index);
    ++drawn_;
  }
}

const Recipe& CaseQueue::advance_to(int64_t index) {
  if (begun_ != 0) {
    std::optional<Case>& finished = entries_[begun_ - 1].test_case;
    if (!is_small(finished)) finished.reset();
  }
  if (begun_ == drawn_) draw_recipes_from(index);
  ++begun_;
  return entries_[begun_ - 1].recipe;
}

std::optional<Case>& CaseQueue::current_case() {
  // If the user's code crashes or stalls, the current case is blamed, so none of it may run for a later one.
  const size_t end = harness_.makes_cases_with_users_code() ? begun_ : drawn_;
  bool goes_on = built_ < begun_;
  while (goes_on) {
    Entry& entry = entries_[built_];
    build_case_in(entry.test_case, harness_, entry.recipe, {}, kernels_.constants());
    ++built_;
    goes_on = built_ < end && is_small(entry.test_case);
  }
  return entries_[begun_ - 1].test_case;
}

}  // namespace warpcheck
