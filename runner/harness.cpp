#include "runner/harness.hpp"

#include <fmt/core.h>

#include "core/error.hpp"
#include "reference/comparator.hpp"
#include "reference/registry.hpp"

namespace warpcheck {

Harness::Harness(const Cuda& cuda, const LoadedBinding& binding, Progress& progress)
    : kernel_(Kernel::from(binding.text)),
      callbacks_(kernel_, *binding.entry, progress),
      launcher_(cuda, kernel_, binding.entry->launch, progress) {
  if (cuda.control != nullptr) {
    emulator::Settings settings;
    settings.checks = true;
    settings.in_kernel = &progress.in_kernel;
    cuda.control->begin(settings);
  }
  callbacks_.set_up();
  const emulator::Fault* fault = cuda.control != nullptr ? cuda.control->fault() : nullptr;
  if (fault == nullptr) return;
  const std::string message = fmt::format("kernel '{}': in its .setup(): {}", kernel_.name(), fault->message);
  if (fault->kind == emulator::FaultKind::Unsupported) throw Unavailable(message);
  throw Error(message);
}

void Harness::prepare(Case& test_case) const {
  // The operator's step goes last too, since its saved tensors must match whatever the contract's step has changed.
  const auto prepare_operator = [&] {
    if (kernel_.op != nullptr && kernel_.op->prepare) kernel_.op->prepare(test_case);
  };
  prepare_operator();
  if (!kernel_.has_clause("prepare")) return;
  callbacks_.prepare(test_case);
  prepare_operator();
}

std::optional<std::string> Harness::value_refusal(const Case& test_case) const {
  if (std::optional<std::string> why = kernel_.value_refusal(test_case)) return why;
  return callbacks_.admits(test_case) ? std::nullopt : std::optional<std::string>("the kernel's .where() rejects it");
}

Outcome Harness::run(const Case& test_case, const RunOptions& options, const emulator::Feedback& feedback) {
  const LaunchOptions launch{test_case.schedule, options.is_rationed, feedback};
  auto [outcome, outputs] = launcher_.run(test_case, launch);
  if (outcome.verdict != Verdict::Pass) return outcome;
  check_nan_inf(options.nan_inf, kernel_, test_case, outputs, outcome);
  judge(test_case, options, outputs, outcome);
  if (outcome.verdict == Verdict::Pass && kernel_.contract.deterministic)
    check_determinism(test_case, outputs, launch, outcome);
  if (outcome.verdict == Verdict::Fail && options.explains) explain(test_case, outputs, outcome.finding);
  return outcome;
}

void Harness::judge(const Case& test_case, const RunOptions& options, const std::vector<Slot>& outputs,
                    Outcome& outcome) const {
  const bool has_check = kernel_.has_clause("check");
  std::vector<Expected> expected;
  std::vector<Slot> arranged;
  if (kernel_.has_clause("reference")) {
    expected = callbacks_.reference(test_case);
  } else if (kernel_.op != nullptr) {
    expected = evaluate(*kernel_.op, test_case, kernel_.contract.numerics);
    if (kernel_.op->arrange) kernel_.op->arrange(test_case, arranged = outputs);
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i]) continue;
    const Tensor& actual = arranged.empty() ? *outputs[i] : *arranged[i];
    const Stated& stated = i < options.stated.size() ? options.stated[i] : Stated{};
    if (expected.empty() && !stated.data) {
      outcome.elements += actual.size();
      outcome.elements_judged += has_check ? actual.size() : 0;
      continue;
    }
    const bool was_clean = outcome.verdict == Verdict::Pass;
    compare(kernel_.outputs[i].name, actual, expected.empty() ? Expected(actual) : expected[i],
            kernel_.contract.numerics, stated, outcome);
    if (was_clean && outcome.verdict == Verdict::Fail) outcome.finding.output = static_cast<int64_t>(i);
  }
  if (outcome.verdict != Verdict::Pass || !has_check) return;
  if (const std::optional<std::string> why = callbacks_.check(test_case, outputs)) {
    outcome.verdict = Verdict::Fail;
    outcome.finding = {FindingKind::Mismatch,
                       "The kernel's .check() rejects the outputs" + (why->empty() ? "." : ": " + *why), "", 0,
                       "check"};
  }
}

// On a GPU the schedule has no effect, so this only repeats the run.
void Harness::check_determinism(const Case& test_case, const std::vector<Slot>& outputs, LaunchOptions options,
                                Outcome& outcome) {
  options.feedback = {};
  for (const uint64_t schedule :
       {test_case.schedule == 0 ? uint64_t{1} : 0, test_case.schedule + 2, test_case.schedule + 3}) {
    options.schedule = schedule;
    Execution other = launcher_.run(test_case, options);
    if (other.outcome.verdict != Verdict::Pass) {
      outcome = std::move(other.outcome);
      return;
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i] == other.outputs[i]) continue;
      const Tensor& first = *outputs[i];
      const Tensor& second = *other.outputs[i];
      const int64_t at =
          (std::ranges::mismatch(first.bytes, second.bytes).in1 - first.bytes.begin()) / bytes_of(first.dtype);
      const auto spell = [&](const Tensor& tensor) {
        return fmt::format("{} ({})", format_value(tensor.dtype, tensor.bits(at)),
                           format_bits(tensor.dtype, tensor.bits(at)));
      };
      outcome.verdict = Verdict::Fail;
      outcome.finding = {FindingKind::Nondeterminism,
                         fmt::format("{} depends on the order of blocks, warps or lanes: it is {} under schedule {}, "
                                     "and {} under schedule {}.",
                                     format_element(kernel_.outputs[i].name, first.shape, at), spell(first),
                                     test_case.schedule, spell(second), schedule),
                         "", 0, kernel_.outputs[i].name};
      return;
    }
  }
}

void Harness::explain(const Case& test_case, const std::vector<Slot>& outputs, Finding& finding) {
  if (finding.output < 0 || std::isfinite(outputs[finding.output]->value(finding.element))) return;
  if (const std::optional<emulator::Fault> birth = launcher_.trace(test_case, finding.output, finding.element)) {
    finding.message += '\n' + birth->message;
    finding.file = birth->file;
    finding.line = birth->line;
  } else if (launcher_.can_trace()) {
    finding.message += "\nNo float instruction made it: it was passed on from an input, or built from bits.";
  }
}

}  // namespace warpcheck
