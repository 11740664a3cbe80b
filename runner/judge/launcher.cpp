#include "runner/judge/launcher.hpp"

#include <fmt/core.h>

#include <list>
#include <span>
#include <utility>

#include "runner/backend/device_stream.hpp"
#include "runner/judge/sampling.hpp"
#include "runner/judge/stack_poison.hpp"
#include "runner/outcomes.hpp"

namespace warpcheck {
namespace {

// Budgets are in warp instructions. A kernel is given up as undecided if no block finishes within this many.
constexpr uint64_t kHangBudget = 60'000'000;
constexpr uint64_t kHangBudgetPerElement = 50'000;
// A rationed case is abandoned long before that, unless its work is so small that even a kernel of quadratic cost
// would have finished.
constexpr uint64_t kRation = 40'000'000;
constexpr int64_t kSmallWork = 1024;
// Any other case is abandoned after this many hang budgets.
constexpr uint64_t kHangBudgetsInAll = 16;

constexpr const char* kOnlyTorchRan =
    "In some cases the function launched no kernel of its own, so only PyTorch's operators were judged.";

// Unwinds the launcher from the runtime call that met a fault, before it can act on the error.
struct Abandoned {};

bool holds_only(const Tensor& tensor, int64_t element, uint8_t poison) {
  const int64_t width = bytes_of(tensor.dtype);
  const auto bytes = std::span(tensor.bytes).subspan(element * width, width);
  return std::ranges::all_of(bytes, [&](uint8_t byte) { return byte == poison; });
}

bool has_elements(const std::vector<Slot>& outputs) {
  return std::ranges::any_of(outputs, [](const Slot& output) { return output && output->size() != 0; });
}

bool is_suppressed(const LaunchOptions& options, const Finding& finding) {
  return options.suppressions != nullptr && options.suppressions->suppresses(finding);
}

}  // namespace

void Launcher::add_own_hooks(RunSettings& settings) const {
  settings.in_kernel = &progress_.in_kernel;
  settings.on_fault = [this](const emulator::Fault& /*fault*/) {
    if (can_unwind_ && std::uncaught_exceptions() == 0) throw Abandoned{};
  };
}

RunSettings Launcher::new_settings() const {
  RunSettings settings;
  settings.checks = true;
  settings.launches = std::make_shared<std::vector<emulator::LaunchRecord>>();
  settings.inquiry = std::make_shared<emulator::Inquiry>();
  add_own_hooks(settings);
  return settings;
}

RunSettings Launcher::settings_for(const Case& test_case, const LaunchOptions& options) const {
  RunSettings settings = new_settings();
  fit_to_case(settings, test_case, options);
  return settings;
}

// Sets all that differs from case to case.
void Launcher::fit_to_case(RunSettings& settings, const Case& test_case, const LaunchOptions& options) const {
  const int64_t work = kernel_.work(test_case);
  settings.schedule = options.schedule;
  settings.hang_budget = kHangBudget + kHangBudgetPerElement * work;
  const bool is_rationed = options.is_rationed && work > kSmallWork;
  settings.ration = is_rationed ? kRation : kHangBudgetsInAll * settings.hang_budget;
  settings.feedback = options.feedback;
  settings.sampling = options.sampling;
  settings.is_suppressed = nullptr;
  if (options.suppressions != nullptr && !options.suppressions->empty()) {
    // A refused call has done nothing, so the case cannot go on from it.
    settings.is_suppressed = [tally = options.suppressions](const emulator::Fault& fault) {
      return !fault.kernel.empty() && tally->suppresses(outcome_of(fault).finding);
    };
  }
}

CallBuffers Launcher::upload(const Case& test_case, const LaunchOptions& options, uint8_t poison) {
  return {options.upload ? options.upload : upload_by_backend_,
          kernel_,
          test_case,
          kept_,
          {.byte = poison, .input_with_other_gaps = options.input_with_other_gaps}};
}

// Cases get either of two, so that a launcher which keeps its first stream is seen to.
DeviceStream* Launcher::stream_for(const Case& test_case) {
  return kernel_.stream ? &backend_.stream(/*is_second=*/test_case.schedule % 2 != 0) : nullptr;
}

Outcome Launcher::invoke(const Case& test_case, const CallBuffers& buffers, const DeviceStream* stream) {
  Outcome outcome;  // `return {}` would have g++ fill all of it with zeros first
  Invocation invocation(kernel_, test_case, function_);
  buffers.pass_to(invocation, stream != nullptr ? stream->handle() : nullptr);
  can_unwind_ = may_be_unwound_;
  poison_stack();
  const abi::Result result = invocation.call();
  can_unwind_ = false;
  if (result != abi::Result::Threw) return outcome;
  const std::string message = "The launcher refused the input. It threw: " + invocation.message();
  outcome = failure(finding_of(FindingKind::Crash, message, "threw"));
  return outcome;
}

template <class Work>
[[gnu::always_inline]] inline Outcome Launcher::run_on_device(const Work& work) {
  progress_.enter(Phase::Launcher);
  backend_.start_launch();
  Outcome outcome = work();
  backend_.finish_launch(outcome);
  progress_.enter(Phase::Own);
  return outcome;
}

// The later work goes in before the device is waited for, which would order everything.
[[gnu::always_inline]] inline Outcome Launcher::invoke_among_neighbours(const Case& test_case,
                                                                        const CallBuffers& buffers) {
  const DeviceStream* const stream = stream_for(test_case);
  return run_on_device([&] {
    if (stream != nullptr) backend_.pretend_work(*stream, "the caller's earlier work", buffers.uses_before());
    if (backend_.needs_predecessor()) backend_.pretend_predecessor(kPredecessorName, buffers.uses_by_predecessor());
    Outcome outcome = invoke(test_case, buffers, stream);
    if (stream != nullptr) backend_.pretend_work(*stream, "the caller's later work", buffers.uses_after());
    return outcome;
  });
}

Outcome Launcher::launch(const Case& test_case, const LaunchOptions& options, const CallBuffers& buffers,
                         uint8_t poison) {
  if (options.captured_on != nullptr) return capture_and_replay(test_case, options, buffers, poison);
  return invoke_among_neighbours(test_case, buffers);
}

Outcome Launcher::capture_and_replay(const Case& test_case, const LaunchOptions& options, const CallBuffers& buffers,
                                     uint8_t poison) {
  DeviceStream& stream = *stream_for(test_case);
  buffers.copy_from(upload(*options.captured_on, options, poison));
  Outcome outcome = run_on_device([&] { return stream.capture([&] { return invoke(test_case, buffers, &stream); }); });
  const auto replay = [&] {
    stream.launch_graph();
    return Outcome{};
  };
  if (outcome.verdict == Verdict::Pass) outcome = run_on_device(replay);
  if (outcome.verdict != Verdict::Pass) return outcome;
  buffers.copy_from(upload(test_case, options, poison));
  return run_on_device(replay);
}

void Launcher::inspect(const CallBuffers& buffers, const LaunchOptions& options, Execution& execution) const {
  for (size_t parameter = 0; parameter < buffers.parameter_count(); ++parameter) {
    if (buffers.of(parameter) == nullptr) continue;
    const std::optional<Finding> finding = buffers.of(parameter)->inspect();
    if (!finding) continue;
    if (!is_suppressed(options, *finding)) return fail(execution.outcome, *finding);
    if (finding->kind != FindingKind::UnwrittenOutput) continue;
    for (size_t i = 0; i < kernel_.outputs.size(); ++i) {
      const Argument& output = kernel_.outputs[i];
      if (output.is_present() && std::cmp_equal(output.parameter, parameter)) execution.partly_unwritten.push_back(i);
    }
  }
}

Execution Launcher::run_once(const Case& test_case, const LaunchOptions& options, const RunSettings& settings,
                             uint8_t poison) {
  backend_.begin(settings);
  const CallBuffers buffers = upload(test_case, options, poison);
  const int64_t uploads = settings.inquiry->seen.operations;
  Execution execution{launch(test_case, options, buffers, poison)};
  if (backend_.watches_kernels()) execution.outcome.launches = settings.inquiry->seen.operations - uploads;
  count_blocks(*settings.launches, execution.outcome);
  collect(buffers, options, execution);
  const bool is_python = !may_be_unwound_;
  if (is_python && backend_.watches_kernels() && execution.outcome.blocks == 0 && has_elements(execution.outputs))
    execution.outcome.reason = kOnlyTorchRan;
  return execution;
}

// Takes what a launcher that has passed left in its buffers.
void Launcher::collect(const CallBuffers& buffers, const LaunchOptions& options, Execution& execution) {
  if (execution.outcome.verdict == Verdict::Pass) inspect(buffers, options, execution);
  if (execution.outcome.verdict != Verdict::Pass) return;
  execution.outputs.swap(spare_outputs_);
  buffers.read_outputs(execution.outputs);
  if (!kernel_.workspaces.empty()) execution.workspaces = buffers.read_kept_workspaces(kept_);
}

void Launcher::recycle(std::vector<Slot>&& outputs) {
  const auto is_small = [](const Slot& output) { return !output || output->is_worth_keeping(); };
  if (std::ranges::all_of(outputs, is_small)) spare_outputs_ = std::move(outputs);
}

void Launcher::run_ahead(std::vector<Case> cases) {
  ahead_.clear();
  if (cases.empty()) return;
  backend_.begin(settings_for(cases.front(), {}));
  // One stream for all keeps them in order, as a launcher's own workspace needs.
  const DeviceStream* const stream = stream_for(cases.front());
  const Upload stage = [this](const BufferSpec& spec) { return backend_.stage(spec); };
  std::list<CallBuffers> buffers;
  std::vector<std::function<Outcome()>> launchers;
  try {
    for (const Case& test_case : cases) {
      const CallBuffers& own = buffers.emplace_back(stage, kernel_, test_case, kept_, Poison{});
      launchers.emplace_back([&, stream] { return invoke(test_case, own, stream); });
    }
  } catch (const Unavailable&) {
    // The cases that have no room run alone.
    if (launchers.empty()) return;
  }
  progress_.enter(Phase::Launcher);
  std::vector<Outcome> outcomes = backend_.launch_together(launchers);
  progress_.enter(Phase::Own);
  for (size_t i = 0; i < outcomes.size(); ++i) {
    Execution execution{std::move(outcomes[i])};
    collect(buffers.front(), {}, execution);
    buffers.pop_front();
    ahead_.push_back({std::move(cases[i]), std::move(execution)});
  }
}

bool Launcher::has_run_ahead(const Case& test_case) const {
  return std::ranges::find(ahead_, test_case, &RunAhead::test_case) != ahead_.end();
}

Execution Launcher::run_with_first_poison(const Case& test_case, const LaunchOptions& options) {
  const auto ahead = std::ranges::find(ahead_, test_case, &RunAhead::test_case);
  if (ahead == ahead_.end()) return run_once(test_case, options, settings_for(test_case, options), kFirstPoison);
  Execution execution = std::move(ahead->execution);
  ahead_.erase(ahead);
  return execution;
}

// An element that still holds the first poison may be a result that looks like it. One that also keeps the second was
// never written.
Execution Launcher::run_with_poisons(const Case& test_case, const LaunchOptions& options) {
  Execution first = run_with_first_poison(test_case, options);
  std::optional<Execution> second;
  for (size_t output = 0; output < first.outputs.size(); ++output) {
    if (!first.outputs[output] || kernel_.overwritten_input(test_case, output)) continue;
    const int64_t count = first.outputs[output]->size();
    for (int64_t element = 0; element < count; ++element) {
      if (!holds_only(*first.outputs[output], element, kFirstPoison)) continue;
      if (!second) second = run_once(test_case, options, settings_for(test_case, options), kSecondPoison);
      if (second->outcome.verdict != Verdict::Pass) return *second;
      if (!holds_only(*second->outputs[output], element, kSecondPoison)) continue;
      const std::string& name = kernel_.outputs[output].name;
      const std::string message = fmt::format("{}[{}] was never written.", name, element);
      const Finding finding = finding_of(FindingKind::UnwrittenOutput, message, name);
      if (!is_suppressed(options, finding)) return {failure(finding)};
      first.partly_unwritten.push_back(output);
      break;
    }
  }
  return first;
}

void Launcher::set_up_trial(const Case& test_case, const LaunchOptions& options, const emulator::Trial& trial,
                            std::optional<uint64_t> ration) {
  RunSettings& settings = trial_settings_;
  fit_to_case(settings, test_case, options);
  settings.launches->clear();
  *settings.inquiry = {.trial = trial};
  if (trial.stage != emulator::Trial::Stage::First) settings.feedback = {};
  if (ration) {
    settings.ration = *ration;
    settings.hang_budget = *ration;
  }
}

Execution Launcher::settle_doubts(const Case& test_case, const LaunchOptions& options, Execution first) {
  const emulator::Observations& seen = trial_settings_.inquiry->seen;
  const auto run_trial = [&](const emulator::Trial& trial, std::optional<uint64_t> ration) {
    set_up_trial(test_case, options, trial, ration);
    Execution execution = run_once(test_case, options, trial_settings_, kFirstPoison);
    return TrialRun{std::move(execution), seen};
  };
  return judge_by_consequence(kernel_, run_trial, {std::move(first), seen});
}

[[gnu::always_inline]] inline Execution Launcher::run_watched(const Case& test_case, const LaunchOptions& options) {
  set_up_trial(test_case, options, first_trial(), std::nullopt);
  Execution execution = run_once(test_case, options, trial_settings_, kFirstPoison);
  if (!leaves_no_doubt(trial_settings_.inquiry->seen))
    execution = settle_doubts(test_case, options, std::move(execution));
  return execution;
}

bool Launcher::looks_unwritten(const Tensor& output, int64_t element) const {
  return holds_only(output, element, backend_.watches_kernels() ? emulator::kFreshByte : kFirstPoison);
}

Execution Launcher::run(const Case& test_case, const LaunchOptions& options) {
  try {
    if (backend_.watches_kernels()) return run_watched(test_case, options);
    return run_with_poisons(test_case, options);
  } catch (const Unavailable& lack) {
    has_lost_device_ = true;
    return {unsupported(lack.what())};
  }
}

Outcome Launcher::call(const Case& test_case, RunSettings settings, const LaunchOptions& options) {
  add_own_hooks(settings);
  backend_.begin(settings);
  return launch(test_case, options, upload(test_case, options, kFirstPoison), kFirstPoison);
}

std::optional<emulator::Fault> Launcher::trace(const Case& test_case, const LaunchOptions& options, size_t output,
                                               int64_t element) {
  if (!can_trace()) return std::nullopt;
  RunSettings settings = settings_for(test_case, options);
  settings.trace = true;
  backend_.begin(settings);
  const CallBuffers buffers = upload(test_case, options, kFirstPoison);
  if (launch(test_case, options, buffers, kFirstPoison).verdict != Verdict::Pass) return std::nullopt;
  return buffers.of(kernel_.outputs[output].parameter)->explain(element);
}

}  // namespace warpcheck
