#include "runner/judge/harness.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/abandonment.hpp"
#include "core/error.hpp"
#include "core/view.hpp"
#include "reference/padding.hpp"
#include "runner/judge/gaps.hpp"
#include "runner/judge/invariance.hpp"
#include "runner/judge/match.hpp"
#include "runner/judge/nan_inf.hpp"
#include "runner/judge/new_values.hpp"
#include "runner/judge/sampling.hpp"
#include "runner/outcomes.hpp"

namespace warpcheck {
namespace {

// Whether the winners of a store gave a wrong element values that differ only by rounding, so that it is wrong for
// some other reason.
bool is_wrong_whoever_wins(const Finding& finding, const std::vector<Slot>& outputs, const std::vector<Slot>& others) {
  constexpr double kRoundingAtMost = 1.0 / 64;  // a few units in the last place of bfloat16
  if (finding.output < 0 || finding.element < 0) return false;
  const Tensor& tensor = *outputs[finding.output];
  const Tensor& other = *others[finding.output];
  if (tensor.bits(finding.element) == other.bits(finding.element)) return true;
  const double value = tensor.value(finding.element);
  return is_float(tensor.dtype) && std::abs(value - other.value(finding.element)) <= kRoundingAtMost * std::abs(value);
}

}  // namespace

Harness::Harness(Backend& backend, const LoadedBinding& binding, Progress& progress)
    : backend_(backend),
      progress_(progress),
      kernel_(Kernel::from(binding.text)),
      callbacks_(kernel_, binding.callbacks, progress),
      launcher_(backend, kernel_, binding.launcher, binding.can_unwind, progress),
      values_(kernel_, callbacks_),
      large_(*this, backend, launcher_, binding.callbacks) {
  const auto other = std::ranges::find(binding.callbacks, "matches", &ClauseCallback::clause);
  if (other != binding.callbacks.end())
    other_launcher_.emplace(backend, kernel_, other->callback, binding.can_unwind, progress);
}

void Harness::set_up() {
  RunSettings settings;
  settings.checks = true;
  settings.in_kernel = &progress_.in_kernel;
  backend_.begin(settings);
  callbacks_.set_up();

  const emulator::Fault* const fault = backend_.fault();
  if (fault == nullptr) return;
  const std::string message = fmt::format("kernel '{}': in its .setup(): {}", kernel_.name(), fault->message);
  if (fault->kind == emulator::FaultKind::Unsupported) throw Unavailable(message);
  throw Error(message);
}

void Harness::prepare(Case& test_case) const {
  for (Slot& input : test_case.inputs) {
    if (input && is_expanded(*input)) input = as_stored(*input);
  }
  const auto prepare_for_operator = [&] {
    if (kernel_.op != nullptr && kernel_.op->prepare) kernel_.op->prepare(test_case);
  };
  prepare_for_operator();
  if (callbacks_.has_prepare()) {
    callbacks_.prepare(test_case);
    prepare_for_operator();  // its saved tensors must match whatever the contract's step has changed
  }
  // Those steps may have given different values to what a stride of 0 makes one element.
  for (Slot& input : test_case.inputs) {
    if (input && is_expanded(*input) && *input != as_stored(*input)) input->strides.clear();
  }
  const bool may_read_garbage = !kernel_.contract.padded.empty() && !kernel_.value_refusal(test_case);
  if (may_read_garbage && callbacks_.admits(test_case)) mend_padding(*this, test_case);
}

std::optional<std::string> Harness::value_refusal(const Case& test_case) const {
  if (std::optional<std::string> why = kernel_.value_refusal(test_case)) return why;
  if (!callbacks_.admits(test_case)) return "the kernel's .where() rejects it";
  return padding_refusal(*this, test_case);
}

Outcome Harness::run(const Case& test_case, const RunOptions& options, const emulator::Feedback& feedback,
                     std::vector<Slot>* outputs) {
  ran_sample_first_ = false;
  if (!test_case.stretches.empty()) return large_.run(test_case, options);
  launcher_.set_workspaces({});
  if (other_launcher_) other_launcher_->set_workspaces({});
  for (int64_t call = 0; call < std::ssize(test_case.earlier_calls); ++call) {
    RunOptions by_the_oracle = options;
    by_the_oracle.stated.clear();
    std::vector<Slot> unused_outputs;
    Outcome outcome = run_call(test_case.earlier_calls[call], by_the_oracle, {}, {}, unused_outputs);
    if (outcome.verdict == Verdict::Fail) outcome.failed_earlier_call = call;
    has_cut_call_short_ |= is_abandoned(outcome);
    if (outcome.verdict != Verdict::Pass) return outcome;
  }
  return run_last_call(test_case, options, feedback, outputs);
}

[[gnu::always_inline]] inline Outcome Harness::run_last_call(const Case& test_case, const RunOptions& options,
                                                             const emulator::Feedback& feedback,
                                                             std::vector<Slot>* wanted_outputs) {
  std::vector<Slot> own_outputs;
  std::vector<Slot>& outputs = wanted_outputs != nullptr ? *wanted_outputs : own_outputs;
  const emulator::Sampling sampling = sampling_for(kernel_, test_case, options);
  Outcome outcome = run_call(test_case, options, feedback, sampling, outputs);
  const bool runs_again = wants_whole_run(kernel_, test_case, sampling, outcome, outputs);
  if (runs_again) {
    Outcome whole = run_call(test_case, options, feedback, {}, outputs);
    if (has_run(whole) || !has_run(outcome)) outcome = std::move(whole);
  }
  has_cut_call_short_ |= runs_again || was_sampled(outcome) || is_abandoned(outcome);
  ran_sample_first_ = runs_again;
  launcher_.recycle(std::move(own_outputs));
  return outcome;
}

Execution Harness::run_whole(const Case& test_case, const RunOptions& options) {
  Execution execution;
  execution.outcome = run_call(test_case, options, {}, {}, execution.outputs);
  launcher_.set_workspaces({});
  if (other_launcher_) other_launcher_->set_workspaces({});
  return execution;
}

Outcome Harness::judge_results(const Case& test_case, const RunOptions& options, const std::vector<Slot>& outputs) {
  const LaunchOptions launch{.schedule = test_case.schedule, .suppressions = start_tally(options)};
  const Execution execution{.outcome = {}, .outputs = outputs};
  std::optional<Execution> other;
  if (other_launcher_) other = run_other_launcher(test_case, launch);
  return judge_outputs({test_case, options, launch, execution, other ? &*other : nullptr}, outputs);
}

Outcome Harness::run_call(const Case& test_case, const RunOptions& options, const emulator::Feedback& feedback,
                          const emulator::Sampling& sampling, std::vector<Slot>& outputs) {
  LaunchOptions launch{.schedule = test_case.schedule,
                       .is_rationed = options.is_rationed,
                       .feedback = feedback,
                       .suppressions = start_tally(options),
                       .sampling = sampling};
  Execution execution = launcher_.run(test_case, launch);
  launch.feedback = {};              // a fuzzer learns only from the first run
  std::unique_ptr<Execution> other;  // g++ fills even an empty optional with zeros
  if (other_launcher_ && has_run(execution.outcome) && !is_spent())
    other = std::make_unique<Execution>(run_other_launcher(test_case, launch));

  const Attempt attempt{test_case, options, launch, execution, other.get()};
  Outcome outcome = conclude(attempt);
  if (outcome.verdict == Verdict::Pass) check_promises(attempt, outcome);
  if (outcome.verdict == Verdict::Pass && outcome.reason.empty()) outcome.reason = execution.outcome.reason;
  outcome.launches = execution.outcome.launches;
  outcome.blocks = execution.outcome.blocks;
  outcome.blocks_run = execution.outcome.blocks_run;
  outcome.instructions = execution.outcome.instructions;
  outcome.suppressed = launch.suppressions->counts();

  launcher_.set_workspaces(std::move(execution.workspaces));
  if (other) other_launcher_->set_workspaces(std::move(other->workspaces));
  outputs = std::move(execution.outputs);
  return outcome;
}

std::shared_ptr<SuppressionTally> Harness::start_tally(const RunOptions& options) const {
  if (options.suppressions.empty()) return no_suppressions_;
  return std::make_shared<SuppressionTally>(options.suppressions, kernel_.name());
}

Execution Harness::run_other_launcher(const Case& test_case, const LaunchOptions& launch) {
  progress_.in_other_launcher = true;
  Execution execution = other_launcher_->run(test_case, launch);
  progress_.in_other_launcher = false;
  return execution;
}

std::vector<std::vector<Accepted>> Harness::accepted(const Case& test_case, const RunOptions& options) {
  if (!other_launcher_) return values_.accepted(test_case, options);
  other_launcher_->set_workspaces({});
  const Execution other = run_other_launcher(test_case, {.schedule = test_case.schedule});
  return values_.accepted(test_case, options, other.outcome.verdict == Verdict::Pass ? &other.outputs : nullptr);
}

Outcome Harness::conclude(const Attempt& attempt) {
  if (attempt.execution.outcome.verdict != Verdict::Pass) {
    Outcome outcome = attempt.execution.outcome;
    if (attempt.other != nullptr) say_how_other_ended(kernel_, attempt.other->outcome, outcome);
    return outcome;
  }
  if (attempt.other != nullptr && attempt.other->outcome.verdict != Verdict::Pass)
    return blamed_on_other_launcher(attempt.other->outcome);
  return judge_and_explain(attempt);
}

Outcome Harness::judge_and_explain(const Attempt& attempt) {
  Outcome outcome = judge(attempt);
  if (outcome.verdict == Verdict::Fail && attempt.options.explains) {
    explain(attempt, outcome.finding);
    for (Finding& mismatch : outcome.other_mismatches) explain(attempt, mismatch);
  }
  return outcome;
}

Outcome Harness::judge(const Attempt& attempt) {
  Outcome outcome = judge_outputs(attempt, attempt.execution.outputs);
  outcome.harmless = attempt.execution.outcome.harmless;
  if (attempt.execution.other_winner) judge_other_winner(attempt, outcome);
  return outcome;
}

// The clauses that take further runs.
void Harness::check_promises(const Attempt& attempt, Outcome& outcome) {
  const Case& test_case = attempt.test_case;
  const std::vector<Slot>& outputs = attempt.execution.outputs;
  if (kernel_.contract.deterministic) {
    check_determinism(launcher_, test_case, outputs, attempt.launch, outcome);
    drop_suppressed(attempt, outcome);
  }
  if (outcome.verdict == Verdict::Pass && kernel_.contract.batch_invariant) {
    check_batch_invariance(launcher_, *this, test_case, outputs, attempt.launch, outcome);
    drop_suppressed(attempt, outcome);
  }
  if (outcome.verdict == Verdict::Pass && kernel_.contract.capturable) check_capture(attempt, outcome);
}

// The launcher has already been called once, as it is before a serving engine captures it.
void Harness::check_capture(const Attempt& attempt, Outcome& outcome) {
  const Case captured_on = with_other_values(*this, attempt.test_case);
  LaunchOptions launch = attempt.launch;
  launch.captured_on = &captured_on;
  const Execution replayed = launcher_.run(attempt.test_case, launch);
  const Attempt in_graph{attempt.test_case, attempt.options, launch, replayed, attempt.other};
  Outcome of_replay = replayed.outcome.verdict == Verdict::Pass ? judge(in_graph) : replayed.outcome;
  if (of_replay.verdict == Verdict::Pass) return;
  outcome = std::move(of_replay);
  if (outcome.verdict != Verdict::Fail) return;
  outcome.other_mismatches.clear();
  outcome.finding.message +=
      "\nA plain call passes. This happens when the launcher is captured in a graph on other values, and that is "
      "replayed on those and then on these, as .capturable() asks.";
}

Outcome Harness::judge_outputs(const Attempt& attempt, const std::vector<Slot>& outputs) {
  Outcome outcome;
  check_nan_inf(attempt.options.nan_inf, kernel_, attempt.test_case, outputs, outcome);
  drop_suppressed(attempt, outcome);
  if (attempt.execution.partly_unwritten.empty()) {
    values_.judge(attempt.test_case, attempt.options, outputs, outcome, attempt.other_outputs());
  } else {
    judge_written_values(attempt, outputs, outcome);
  }
  drop_suppressed(attempt, outcome);
  return outcome;
}

// Each unwritten element is given its right value, and is then taken from the count of those that were judged.
void Harness::judge_written_values(const Attempt& attempt, std::vector<Slot> outputs, Outcome& outcome) const {
  const std::vector<std::vector<Accepted>> right =
      values_.accepted(attempt.test_case, attempt.options, attempt.other_outputs());
  int64_t unwritten = 0;
  for (const size_t output : attempt.execution.partly_unwritten) {
    Tensor& tensor = *outputs[output];
    for (int64_t element = 0; element < std::ssize(right[output]); ++element) {
      const std::vector<uint64_t>& exact = right[output][element].exact;
      if (exact.empty() || !launcher_.looks_unwritten(tensor, element)) continue;
      tensor.set_bits(element, exact.front());
      ++unwritten;
    }
  }
  values_.judge(attempt.test_case, attempt.options, outputs, outcome, attempt.other_outputs());
  outcome.elements_judged = std::max<int64_t>(outcome.elements_judged - unwritten, 0);
  if (unwritten != 0 && outcome.reason.empty()) outcome.reason = "Elements that were never written were not judged.";
}

// The race is harmless only if the oracle accepts what either winner gives.
void Harness::judge_other_winner(const Attempt& attempt, Outcome& outcome) {
  const OtherWinner& other = *attempt.execution.other_winner;
  const Outcome with_other = judge_outputs(attempt, other.outputs);
  const bool passes = outcome.verdict == Verdict::Pass;
  const bool other_passes = with_other.verdict == Verdict::Pass;
  if (passes && other_passes && outcome.elements_judged != 0) return;
  if (!passes && !other_passes && is_wrong_whoever_wins(outcome.finding, attempt.execution.outputs, other.outputs))
    return;
  Finding race = other.race;
  if (!passes || !other_passes) race.message += '\n' + (passes ? with_other : outcome).finding.message;
  std::erase_if(outcome.harmless, [&](const Finding& note) { return note.identity() == race.identity(); });
  outcome.errors.reset();
  fail(outcome, std::move(race));
}

// Leaves the outcome those of its findings that are not suppressed, and makes it a pass if there are none.
void Harness::drop_suppressed(const Attempt& attempt, Outcome& outcome) {
  SuppressionTally& suppressions = *attempt.launch.suppressions;
  if (outcome.verdict != Verdict::Fail || !suppressions.has_any_for(outcome.finding.kind)) return;
  std::vector<Finding> findings = std::exchange(outcome.other_mismatches, {});
  findings.insert(findings.begin(), outcome.finding);
  const size_t count = findings.size();
  std::erase_if(findings, [&](Finding finding) {
    trace_special_value(attempt, finding);  // which may give it the line that a suppression names
    return suppressions.suppresses(finding);
  });
  if (findings.size() != count) outcome.errors.reset();
  if (findings.empty()) {
    outcome.verdict = Verdict::Pass;
    outcome.finding = {};
    return;
  }
  outcome.finding = findings.front();
  outcome.other_mismatches.assign(findings.begin() + 1, findings.end());
}

void Harness::explain(const Attempt& attempt, Finding& finding) {
  const std::optional<std::string> gap =
      blame_gaps(launcher_, attempt.test_case, attempt.launch, attempt.execution.outputs, finding);
  if (gap) {
    finding.message += '\n' + *gap;
  } else {
    trace_special_value(attempt, finding);
  }
}

void Harness::trace_special_value(const Attempt& attempt, Finding& finding) {
  const std::vector<Slot>& outputs = attempt.execution.outputs;
  const bool names_element = finding.output >= 0;
  if (!names_element || std::isfinite(outputs[finding.output]->value(finding.element))) return;
  const std::optional<emulator::Fault> birth =
      launcher_.trace(attempt.test_case, attempt.launch, finding.output, finding.element);
  if (birth) {
    finding.message += '\n' + birth->message;
    finding.file = birth->file;
    finding.line = birth->line;
    finding.device_kernel = birth->kernel;
  } else if (launcher_.can_trace()) {
    finding.message += "\nNo float instruction made it: it was passed on from an input, or built from bits.";
  }
}

}  // namespace warpcheck
