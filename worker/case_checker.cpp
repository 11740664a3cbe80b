#include "worker/case_checker.hpp"

#include <unistd.h>

#include <numeric>

#include "core/abandonment.hpp"
#include "core/edge_class.hpp"
#include "runner/outcomes.hpp"

namespace warpcheck {
namespace {

constexpr uint64_t kCasesInOneLog = 1024;

// Ends a search before its current case, so that the next process starts with that.
struct RunCaseAgain {
  bool has_failed_ahead = false;
};

// The log is for a crash's last words, and a kernel that prints must not fill the memory with it.
void empty_the_log() {
  // If this fails, the log is only longer.
  [[maybe_unused]] const int error = ftruncate(STDERR_FILENO, 0);
}

}  // namespace

CaseChecker::CaseChecker(LoadedKernels& kernels, const SearchScope& scope)
    : kernels_(kernels),
      scope_(scope),
      harness_(kernels.harness_for(scope.kernel)),
      shared_(kernels.shared()),
      past_(kernels.past_calls_of(scope.kernel)) {
  unsampled_options_.sample_above = UINT64_MAX;
}

Outcome CaseChecker::check(int64_t index, const Recipe& recipe, std::span<const Patch> patches,
                           const emulator::Feedback& feedback) {
  begin_case(index);
  shared_.is_ordinary_case = recipe.has(Recipe::kOrdinary);
  std::optional<Case> test_case = build_case(harness_, recipe, patches, kernels_.constants());
  return run_and_count(test_case, feedback);
}

Outcome CaseChecker::check(int64_t index, CaseQueue& queue) {
  begin_case(index);
  shared_.is_ordinary_case = queue.advance_to(index).has(Recipe::kOrdinary);
  return run_and_count(queue.current_case(), {});
}

Outcome CaseChecker::check(int64_t index, const std::function<std::optional<Case>()>& build) {
  begin_case(index);
  std::optional<Case> test_case = build();
  return run_and_count(test_case, {});
}

[[gnu::always_inline]] inline Outcome CaseChecker::run_and_count(std::optional<Case>& test_case,
                                                                 const emulator::Feedback& feedback) {
  const EdgeClasses classes = test_case ? edge_classes_of(*test_case) : EdgeClasses{};
  Outcome outcome = run(test_case, feedback);
  shared_.tally.add(outcome, shared_.is_ordinary_case);
  if (has_run(outcome)) shared_.tally.add(classes);
  return outcome;
}

Outcome CaseChecker::check(int64_t index, const Sweep& sweep) {
  begin_case(index);
  std::optional<Case> test_case = sweep.make(harness_, index);
  Outcome outcome = run(test_case, {});
  shared_.tally.faults_suppressed += std::reduce(outcome.suppressed.begin(), outcome.suppressed.end());
  if (has_run(outcome)) {
    ++shared_.tally.sweep_cases;
    shared_.tally.patterns_swept += sweep.patterns_in(index);
  } else {
    ++shared_.tally.skipped;
  }
  return outcome;
}

void CaseChecker::run_ahead(int64_t first, std::span<const Recipe> recipes) {
  shared_.case_index = first;
  shared_.is_running_ahead = true;
  std::vector<Case> cases;
  for (const Recipe& recipe : recipes) {
    std::optional<Case> test_case = build_case(harness_, recipe, {}, kernels_.constants());
    if (test_case) cases.push_back(std::move(*test_case));
  }
  harness_.run_ahead(std::move(cases));
  shared_.is_running_ahead = false;
  if (harness_.is_spent()) throw RunCaseAgain{.has_failed_ahead = true};
}

[[gnu::always_inline]] inline Outcome CaseChecker::judge(const Case& test_case, const RunOptions& options,
                                                         const emulator::Feedback& feedback) {
  const bool has_run_ahead = harness_.has_run_ahead(test_case);
  Outcome outcome = harness_.run(test_case, options, feedback);
  if (has_run_ahead && outcome.verdict != Verdict::Pass) outcome = judge_alone(test_case, options, feedback, outcome);
  return outcome;
}

// A failure among other cases may be a neighbour's doing, so it counts only if the case also fails alone.
Outcome CaseChecker::judge_alone(const Case& test_case, const RunOptions& options, const emulator::Feedback& feedback,
                                 const Outcome& among_others) {
  may_run_ahead_ = false;
  harness_.run_ahead({});
  Outcome alone = harness_.run(test_case, options, feedback);
  if (among_others.verdict == Verdict::Fail && alone.verdict == Verdict::Pass)
    alone.reason = "A case failed while others were in flight, and passed alone: " + among_others.finding.message;
  return alone;
}

void CaseChecker::begin_case(int64_t index) {
  if (cases_begun_ % kCasesInOneLog == 0) empty_the_log();
  kernels_.begin_case();
  ++cases_begun_;
  shared_.case_index = index;
  shared_.is_ordinary_case = false;
}

Outcome CaseChecker::run(std::optional<Case>& test_case, const emulator::Feedback& feedback) {
  if (test_case) shared_.publish_case(*test_case);
  const RunOptions& options = shared_.case_index == scope_.unsampled_case ? unsampled_options_ : scope_.options;
  const bool follows_unfinished_call = harness_.has_cut_call_short();
  Outcome outcome = test_case ? judge(*test_case, options, feedback)
                              : skipped("Some cases could not be made: .where() or another clause rejected every try.");
  // A right kernel that counts its blocks, and resets the count at its end, fails after a call that was cut short.
  const bool may_be_our_doing =
      outcome.verdict == Verdict::Fail && !past_.has_failed && (follows_unfinished_call || harness_.ran_sample_first());
  if (may_be_our_doing) {
    kernels_.mark_as_spent();
    if (can_run_case_again_) throw RunCaseAgain{};
  }
  if (outcome.failed_earlier_call) test_case = ending_at(std::move(*test_case), outcome.failed_earlier_call);
  if (test_case) observed_.add(kernel(), *test_case, outcome);
  if (is_abandoned(outcome)) {
    send_if_smallest_abandoned(std::move(*test_case), outcome);
  } else if (outcome.verdict == Verdict::Fail) {
    send_if_new_sort(
        {.outcome = outcome, .test_case = std::move(test_case), .follows_unfinished_call = may_be_our_doing});
  } else {
    if (!outcome.reason.empty()) send_if_new_sort({.outcome = outcome});
    const bool is_whole_call = outcome.verdict == Verdict::Pass && !was_sampled(outcome);
    if (is_whole_call && test_case->earlier_calls.empty()) past_.history.trade(*test_case);
  }
  past_.has_failed |= outcome.verdict == Verdict::Fail;
  return outcome;
}

void CaseChecker::send_if_new_sort(SearchEvent event) {
  event.index = shared_.case_index;
  if (event.outcome.verdict == Verdict::Fail) {
    event.triggers = triggers_of(*event.test_case);
    event.is_ordinary = shared_.is_ordinary_case;
    const bool is_first_of_its_sort = sorts_sent_with_history_.insert(sort_of(event.outcome)).second;
    if (is_first_of_its_sort) event.history = past_.history;
  }
  const bool is_new_sort = sorts_sent_.insert(sort_of(event)).second;
  if (is_new_sort) kernels_.send(std::move(event));
}

void CaseChecker::send_if_smallest_abandoned(Case test_case, const Outcome& outcome) {
  const int64_t work = kernel().work(test_case);
  if (work >= least_abandoned_work_) return;
  least_abandoned_work_ = work;
  kernels_.send(
      SearchEvent{.index = shared_.case_index, .outcome = outcome, .test_case = std::move(test_case), .work = work});
}

std::optional<SearchReply> CaseChecker::reply_if_over(int64_t index, const Outcome& outcome) const {
  // A hang takes a whole budget, so the supervisor decides whether the search can afford another.
  const bool hangs = outcome.verdict == Verdict::Fail && outcome.finding.kind == FindingKind::Hang;
  const bool is_as_costly = is_undecided(outcome) || (is_abandoned(outcome) && !scope_.options.is_rationed);
  if (hangs || is_as_costly || scope_.stops_at(outcome))
    return SearchReply{.last_index = index, .stopped_by = outcome, .observed = observed_};
  const bool is_last = index + 1 >= scope_.end;
  const bool is_late = scope_.seconds && rough_seconds_since(start_) > *scope_.seconds;
  if (is_last || is_late || kernels_.is_spent()) return SearchReply{.last_index = index, .observed = observed_};
  return std::nullopt;
}

SearchReply CaseChecker::check_in_turn(const Shard& shard, const std::function<Outcome(int64_t)>& check_case) {
  can_run_case_again_ = true;
  std::vector<int64_t> failing;
  for (int64_t index = scope_.first;; ++index) {
    try {
      const Outcome outcome = shard.has(index) ? check_case(index) : Outcome{};
      if (outcome.verdict == Verdict::Fail) failing.push_back(index);
      std::optional<SearchReply> reply = reply_if_over(index, outcome);
      if (!reply) continue;
      reply->failing = std::move(failing);
      return std::move(*reply);
    } catch (const RunCaseAgain& again) {
      return {.last_index = index - 1,
              .failing = std::move(failing),
              .observed = observed_,
              .next_is_unsampled = harness_.ran_sample_first(),
              .has_failed_ahead = again.has_failed_ahead};
    }
  }
}

}  // namespace warpcheck
