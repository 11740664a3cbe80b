#include "runner/judge/consequence.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/abandonment.hpp"
#include "runner/backend/backend.hpp"
#include "runner/outcomes.hpp"

namespace warpcheck {
namespace {

using emulator::Cause;
using emulator::Doubt;
using emulator::Garbage;
using emulator::Trial;

// Each has the same meaning in every type of element. Fresh memory, which the first run sees, is negative.
constexpr Garbage kUsualGarbage[] = {
    {.bits = 0},
    {.bits = 0xffff'ffff'ffff'ffff},  // NaN, or -1
    {.bits = 0x7b7b'7b7b'7b7b'7b7b},  // huge
    {.bits = 0x3c3c'3c3c'3c3c'3c3c},  // a float of at most about 1
    {.varies = true},                 // for tests of one undefined value against another
};

// Garbage may choose a slow path, such as that of sinf. A run that takes this much longer has its length from it.
constexpr uint64_t kLongestSlowdown = 64;
constexpr uint64_t kSpareInstructions = 8'000'000;
// Garbage that counts a loop shows much sooner in how often one warp branches on it.
constexpr uint64_t kManyBlindBranches = 1 << 16;

// A launcher may do more in its first call, so that only its second and third runs compute the same.
constexpr int kTriesWithHindsight = 2;

bool is_given_up(const Outcome& outcome) { return is_abandoned(outcome) || is_undecided(outcome); }

bool fails_as(const Outcome& outcome, FindingKind kind) {
  return outcome.verdict == Verdict::Fail && outcome.finding.kind == kind;
}

bool is_race_or_undefined(const Outcome& outcome) {
  return fails_as(outcome, FindingKind::Race) || fails_as(outcome, FindingKind::UninitializedRead);
}

Finding finding_about(const Doubt& doubt, const std::string& consequence) {
  Finding finding = outcome_of(doubt.fault).finding;
  finding.message += '\n' + consequence;
  return finding;
}

std::vector<Doubt> doubts_of_kinds(const TrialRun& run, std::initializer_list<Cause::Kind> kinds) {
  std::vector<Doubt> doubts = run.seen.doubts;
  std::erase_if(doubts, [&](const Doubt& doubt) { return std::ranges::count(kinds, doubt.cause.kind) == 0; });
  return doubts;
}

std::vector<Doubt> doubted_values(const TrialRun& run) {
  return doubts_of_kinds(run, {Cause::Kind::RacingRead, Cause::Kind::Unwritten});
}

void add_compared_values(const TrialRun& run, std::vector<Garbage>& garbage) {
  constexpr size_t kMostGarbage = std::size(kUsualGarbage) + 4;
  for (const uint64_t bits : run.seen.compared_to) {
    const bool is_new = std::ranges::find(garbage, bits, &Garbage::bits) == garbage.end();
    if (is_new && garbage.size() < kMostGarbage) garbage.push_back({.bits = bits});
  }
}

class Inquest {
 public:
  Inquest(const CompareOutputs& compare, const RunTrial& run, TrialRun first)
      : compare_(compare), run_(run), base_(std::move(first)) {}

  Execution conclude() {
    std::optional<Outcome> harm = find_harm();
    const std::optional<int64_t> launches = base_outcome().launches;
    Execution execution = harm ? Execution{std::move(*harm)} : std::move(base_.execution);
    execution.outcome.launches = launches;
    if (execution.outcome.verdict == Verdict::Pass) execution.outcome.harmless = notes();
    return execution;
  }

 private:
  const Outcome& base_outcome() const { return base_.execution.outcome; }

  // The outcome that replaces the base run's, if any.
  std::optional<Outcome> find_harm() {
    if (std::optional<Outcome> harm = finish_long_run()) return harm;
    if (!has_run(base_outcome())) return std::nullopt;
    // Hindsight is dear, and is not needed where a read that came after its write does harm.
    if (fails_as(base_outcome(), FindingKind::Race) && base_.seen.late_writes != 0) {
      if (std::optional<Outcome> harm = find_harmful_race()) return harm;
    }
    if (std::optional<Outcome> harm = rerun_with_hindsight()) return harm;
    if (is_race_or_undefined(base_outcome())) return find_true_source();
    if (std::optional<Outcome> harm = try_other_garbage()) return harm;
    return try_other_winners();
  }

  static Outcome untestable(const Doubt& doubt) {
    return failure(finding_about(doubt,
                                 "The launcher does not do the same when it is called again, so whether this "
                                 "changes an output cannot be tested."));
  }

  // If the base run was cut short at many branches on garbage, either the garbage counts a loop or the case is long.
  std::optional<Outcome> finish_long_run() {
    if (base_.seen.blind_branches <= kManyBlindBranches) return std::nullopt;
    const std::vector<Doubt> doubts = doubted_values(base_);
    const Trial with_zero{.stage = Trial::Stage::Later,
                          .garbage = Garbage{.bits = 0},
                          .max_blind_branches = kManyBlindBranches / kLongestSlowdown};
    if (!doubts.empty() && has_run(run_(with_zero, std::nullopt).execution.outcome)) {
      const Doubt& latest = doubts.back();  // the loop has kept the run from raising any since
      return failure(finding_about(latest, "The kernel runs on and on, and with 0 in its place it soon ends."));
    }
    base_ = run_({}, std::nullopt);
    return std::nullopt;
  }

  // Makes the base a run in which the reads that came before their writes are undefined too.
  std::optional<Outcome> rerun_with_hindsight() {
    if (base_.seen.late_writes == 0) return std::nullopt;
    const std::vector<Doubt> races = doubts_of_kinds(base_, {Cause::Kind::RacingRead});
    for (int tries = 0; tries < kTriesWithHindsight && base_.seen.late_writes != 0; ++tries) {
      const uint64_t expected_writes = base_.seen.late_writes;
      base_ = run_({.stage = Trial::Stage::Hindsight}, std::nullopt);
      if (base_.seen.late_writes == expected_writes || is_race_or_undefined(base_outcome())) return std::nullopt;
    }
    if (races.empty()) return std::nullopt;
    return untestable(races.front());
  }

  // The outcome of the first race that reaches an output or an address by itself.
  std::optional<Outcome> find_harmful_race() const {
    for (const Doubt& race : doubts_of_kinds(base_, {Cause::Kind::RacingRead})) {
      const TrialRun alone = run_({.stage = Trial::Stage::Later, .only = race.cause}, std::nullopt);
      if (fails_as(alone.execution.outcome, FindingKind::Race)) return alone.execution.outcome;
    }
    return std::nullopt;
  }

  // A register or a buffer remembers only one source of its undefined values, which may be a harmless one.
  std::optional<Outcome> find_true_source() const {
    if (doubts_of_kinds(base_, {Cause::Kind::RacingRead}).empty()) return std::nullopt;
    if (std::optional<Outcome> harm = find_harmful_race()) return harm;
    const TrialRun without = run_({.stage = Trial::Stage::Later, .ignores_races = true}, std::nullopt);
    if (is_race_or_undefined(without.execution.outcome)) return without.execution.outcome;
    return std::nullopt;
  }

  std::optional<Outcome> try_other_garbage() {
    const std::vector<Doubt> doubts = doubted_values(base_);
    if (doubts.empty()) return std::nullopt;
    std::vector<Garbage> garbage(std::begin(kUsualGarbage), std::end(kUsualGarbage));
    add_compared_values(base_, garbage);
    for (size_t i = 0; i < garbage.size(); ++i) {
      const Trial trial{.stage = Trial::Stage::Later, .garbage = garbage[i]};
      const TrialRun other = rerun(trial);
      const Outcome& outcome = other.execution.outcome;
      if (!has_run(outcome) && !is_given_up(outcome)) return outcome;
      if (!written_addresses_ && outcome.verdict == Verdict::Pass) written_addresses_ = other.seen.written_addresses;
      if (const std::optional<std::string> change = describe_change(trial, other))
        return failure(finding_about(find_guilty(doubts, trial), "With another value in its place, " + *change));
      if (other.seen.doubts.empty()) return untestable(doubts.front());
      add_compared_values(other, garbage);
    }
    return std::nullopt;
  }

  // Any winner is allowed, so outputs that differ are left for the oracle to judge.
  std::optional<Outcome> try_other_winners() {
    const std::vector<Doubt> doubts = doubts_of_kinds(base_, {Cause::Kind::RivalLanes});
    if (doubts.empty()) return std::nullopt;
    const Trial trial{.stage = Trial::Stage::Later, .reverses_winners = true};
    TrialRun other = rerun(trial);
    const Outcome& outcome = other.execution.outcome;
    if (!has_run(outcome) && !is_given_up(outcome)) return outcome;
    const std::optional<std::string> change = describe_change(trial, other);
    if (!change) return std::nullopt;
    Finding race = finding_about(find_guilty(doubts, trial), "With another winner, " + *change);
    if (outcome.verdict != Verdict::Pass || base_outcome().verdict != Verdict::Pass) return failure(std::move(race));
    base_.execution.other_winner = OtherWinner{std::move(race), std::move(other.execution.outputs)};
    return std::nullopt;
  }

  TrialRun rerun(Trial trial) const {
    trial.max_blind_branches = kLongestSlowdown * base_.seen.blind_branches + kManyBlindBranches;
    if (base_outcome().verdict != Verdict::Pass) return run_(trial, std::nullopt);
    return run_(trial, kLongestSlowdown * base_.seen.instructions + kSpareInstructions);
  }

  // How the run differs from the base, as the end of a sentence.
  std::optional<std::string> describe_change(const Trial& trial, const TrialRun& other) const {
    const Outcome& outcome = other.execution.outcome;
    if (base_outcome().verdict == Verdict::Fail) {
      if (!has_run(outcome) || fails_as(outcome, base_outcome().finding.kind)) return std::nullopt;
      return "this does not happen: " + base_outcome().finding.message;
    }
    if (outcome.verdict == Verdict::Fail) return "this happens: " + outcome.finding.message;
    if (outcome.verdict != Verdict::Pass) return "the kernel runs on and on.";
    if (const auto difference = compare_(base_.execution.outputs, other.execution.outputs))
      return fmt::format("{} is {} and not {}.", difference->element, difference->second, difference->first);
    const bool writes_elsewhere =
        trial.garbage && !was_sampled(outcome) && other.seen.written_addresses != written_addresses_;
    if (writes_elsewhere) return "other addresses in global memory are written.";
    return std::nullopt;
  }

  // The first doubt that makes the trial's change by itself.
  const Doubt& find_guilty(const std::vector<Doubt>& doubts, Trial trial) const {
    if (doubts.size() == 1) return doubts.front();
    for (const Doubt& doubt : doubts) {
      trial.only = doubt.cause;
      if (describe_change(trial, rerun(trial))) return doubt;
    }
    return doubts.front();
  }

  std::vector<Finding> notes() const {
    std::vector<Finding> findings;
    for (const Doubt& doubt : base_.seen.doubts) {
      Finding finding = outcome_of(doubt.fault).finding;
      if (std::ranges::count(findings, finding.identity(), &Finding::identity) == 0)
        findings.push_back(std::move(finding));
    }
    return findings;
  }

  const CompareOutputs& compare_;
  const RunTrial& run_;
  TrialRun base_;                              // with the garbage that memory happened to hold
  std::optional<uint64_t> written_addresses_;  // in the first trial with other garbage
};

}  // namespace

Trial first_trial() { return {.max_blind_branches = kManyBlindBranches}; }

bool leaves_no_doubt(const emulator::Observations& seen) {
  return seen.doubts.empty() && seen.late_writes == 0 && seen.blind_branches <= kManyBlindBranches;
}

Execution judge_by_consequence(const CompareOutputs& compare, const RunTrial& run) {
  return Inquest(compare, run, run(first_trial(), std::nullopt)).conclude();
}

Execution judge_by_consequence(const Kernel& kernel, const RunTrial& run, TrialRun first) {
  const CompareOutputs compare = [&](const std::vector<Slot>& outputs, const std::vector<Slot>& others) {
    return find_difference(kernel, outputs, others);
  };
  return Inquest(compare, run, std::move(first)).conclude();
}

}  // namespace warpcheck
