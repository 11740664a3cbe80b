// Checks the cases of one search, whichever engine chooses them. Each case is made, published in shared memory, run and
// counted. The first outcome of each sort goes to the supervisor as an event.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "core/clock.hpp"
#include "search/generate/case_builder.hpp"
#include "search/generate/case_queue.hpp"
#include "search/generate/sweep.hpp"
#include "worker/loaded_kernels.hpp"

namespace warpcheck {

class CaseChecker {
 public:
  // The scope must outlive it.
  CaseChecker(LoadedKernels& kernels, const SearchScope& scope);
  CaseChecker(const CaseChecker&) = delete;
  ~CaseChecker() { harness_.run_ahead({}); }

  const Kernel& kernel() const { return harness_.kernel(); }
  const InputRules& rules() const { return harness_; }
  bool makes_cases_with_users_code() const { return harness_.makes_cases_with_users_code(); }

  Outcome check(int64_t index, const Recipe& recipe, std::span<const Patch> patches = {},
                const emulator::Feedback& feedback = {});
  Outcome check(int64_t index, CaseQueue& queue);
  // For a case that has no recipe. `build` gives nothing if the contract admits none.
  Outcome check(int64_t index, const std::function<std::optional<Case>()>& build);
  Outcome check(int64_t index, const Sweep& sweep);

  // On a GPU, runs the recipes' cases together. `first` is the number of the first, and each is then checked as usual.
  bool can_run_ahead() const { return may_run_ahead_ && harness_.can_run_ahead(); }
  void run_ahead(int64_t first, std::span<const Recipe> recipes);

  // The reply, if the search must end after the case with this index and outcome.
  std::optional<SearchReply> reply_if_over(int64_t index, const Outcome& outcome) const;
  // Calls check_case(index) for the shard's cases in the scope, until the search is over.
  SearchReply check_in_turn(const Shard& shard, const std::function<Outcome(int64_t)>& check_case);

 private:
  void begin_case(int64_t index);
  // These two use the case up.
  Outcome run_and_count(std::optional<Case>& test_case, const emulator::Feedback& feedback);
  Outcome run(std::optional<Case>& test_case, const emulator::Feedback& feedback);
  Outcome judge(const Case& test_case, const RunOptions& options, const emulator::Feedback& feedback);
  Outcome judge_alone(const Case& test_case, const RunOptions& options, const emulator::Feedback& feedback,
                      const Outcome& among_others);
  void send_if_new_sort(SearchEvent event);
  void send_if_smallest_abandoned(Case test_case, const Outcome& outcome);

  LoadedKernels& kernels_;
  const SearchScope& scope_;
  Harness& harness_;
  SharedState& shared_;
  PastCalls& past_;
  RunOptions unsampled_options_ = scope_.options;
  bool may_run_ahead_ = scope_.may_run_ahead;
  bool can_run_case_again_ = false;  // in a fresh process, by its number
  Clock::time_point start_ = Clock::now();
  uint64_t cases_begun_ = 0;
  std::set<std::string> sorts_sent_;
  std::set<std::string> sorts_sent_with_history_;
  int64_t least_abandoned_work_ = INT64_MAX;
  Observations observed_;
};

}  // namespace warpcheck
