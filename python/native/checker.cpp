#include "python/native/checker.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "python/native/casters.hpp"
#include "runner/backend/backend.hpp"
#include "runner/judge/consequence.hpp"

namespace warpcheck::python {
namespace {

DType word_type(uint32_t bytes) {
  if (bytes == 8) return DType::UInt64;
  if (bytes == 4) return DType::UInt32;
  return bytes == 2 ? DType::UInt16 : DType::UInt8;
}

// Runs one launch for judge_by_consequence(), whose outputs are all the memory that it writes.
class LaunchTrials {
 public:
  explicit LaunchTrials(emulator::RepeatableLaunch& launch) : launch_(launch) {}

  TrialRun run(const emulator::Trial& trial, std::optional<uint64_t> ration) {
    emulator::RepeatableLaunch::Run run = launch_.run(trial, ration);
    TrialRun result{.execution = {.outcome = run.fault ? outcome_of(*run.fault) : Outcome{}}, .seen = run.seen};
    const bool is_last_run = trial.stage == emulator::Trial::Stage::First && run.seen.doubts.empty();
    if (!run.fault && !is_last_run) result.execution.outputs = outputs();
    return result;
  }

  std::optional<Difference> compare(const std::vector<Slot>& outputs, const std::vector<Slot>& others) const {
    for (size_t i = 0; i < std::min(outputs.size(), others.size()); ++i) {
      const Tensor& first = *outputs[i];
      const Tensor& second = *others[i];
      const auto differing = std::ranges::mismatch(first.bytes, second.bytes).in1;
      if (differing == first.bytes.end()) continue;
      const int64_t at = (differing - first.bytes.begin()) / bytes_of(first.dtype);
      return Difference{.name = names_[i],
                        .element = fmt::format("{}[{}]", names_[i], at),
                        .first = format_bits(first.dtype, first.bits(at)),
                        .second = format_bits(first.dtype, second.bits(at))};
    }
    return std::nullopt;
  }

 private:
  std::vector<Slot> outputs() {
    std::vector<Slot> tensors;
    names_.clear();
    for (emulator::WrittenMemory& memory : launch_.written()) {
      const bool has_whole_elements = memory.bytes.size() % memory.element_bytes == 0;
      const DType type = word_type(has_whole_elements ? memory.element_bytes : 1);
      const int64_t count = std::ssize(memory.bytes) / bytes_of(type);
      tensors.emplace_back(Tensor{.dtype = type, .shape = {count}, .bytes = std::move(memory.bytes)});
      names_.push_back(std::move(memory.name));
    }
    return tensors;
  }

  emulator::RepeatableLaunch& launch_;
  std::vector<std::string> names_;
};

Outcome judge_launch(emulator::RepeatableLaunch& launch) {
  LaunchTrials trials(launch);
  const CompareOutputs compare = std::bind_front(&LaunchTrials::compare, &trials);
  return judge_by_consequence(compare, std::bind_front(&LaunchTrials::run, &trials)).outcome;
}

using CoverageRow = std::tuple<std::string, uint32_t, uint64_t, uint64_t, std::string>;

std::vector<CoverageRow> take_coverage_rows(const Checker& checker) {
  std::vector<CoverageRow> rows;
  for (const emulator::CoveragePoint& point : checker.device().control().take_coverage(/*all_lines=*/false))
    rows.emplace_back(point.file, point.line, point.branch, point.count, point.kernel);
  return rows;
}

void bind_launch_snapshot(nb::module_& module) {
  using emulator::LaunchSnapshot;
  nb::class_<LaunchSnapshot>(module, "LaunchSnapshot")
      .def_ro("kernel", &LaunchSnapshot::kernel)
      .def_ro("grid", &LaunchSnapshot::grid)
      .def_ro("block", &LaunchSnapshot::block)
      .def_ro("cluster", &LaunchSnapshot::cluster)
      .def_ro("shared_bytes", &LaunchSnapshot::shared_bytes)
      .def_ro("is_cooperative", &LaunchSnapshot::is_cooperative)
      .def_ro("arguments", &LaunchSnapshot::arguments)
      .def_ro("variables", &LaunchSnapshot::variables);
}

}  // namespace

Checker::Checker(const Device& device, const std::vector<std::string>& suppression_files, bool keeps_going)
    : device_(device), suppressions_(read_suppression_files(suppression_files)), keeps_going_(keeps_going) {}

void Checker::begin(std::string name, uint64_t schedule, uint64_t ration, OnFault on_fault) {
  name_ = std::move(name);
  on_fault_ = std::move(on_fault);
  tally_ = {};
  tally_.suppressed.resize(suppressions_.size());
  suppressed_identities_.clear();
  has_stopped_ = false;

  emulator::Settings settings;
  settings.checks = true;
  settings.schedule = schedule;
  settings.ration = ration;
  settings.on_fault = [this](const emulator::Fault& fault) { stop(outcome_of(fault), std::nullopt); };
  if (keeps_going_) {
    settings.keep_going = [this](const emulator::Fault& fault) { report(outcome_of(fault), std::nullopt); };
  }
  if (!suppressions_.empty()) {
    settings.is_suppressed = [this](const emulator::Fault& fault) {
      const Outcome outcome = outcome_of(fault);
      return outcome.verdict == Verdict::Fail && suppresses(outcome.finding);
    };
  }
  device_.control().begin(settings);
  device_.hosting().set_judge([this](emulator::RepeatableLaunch& launch) { return judge(launch); });
}

bool Checker::suppresses(const Finding& finding) {
  const auto covers = [&](const SuppressionLine& line) { return line.rule.covers(finding, name_); };
  if (std::ranges::none_of(suppressions_, covers)) return false;
  const bool is_new = suppressed_identities_.insert(finding.identity()).second;
  for (size_t i = 0; i < suppressions_.size(); ++i) {
    if (is_new && covers(suppressions_[i])) ++tally_.suppressed[i];
  }
  return true;
}

std::optional<emulator::Fault> Checker::judge(emulator::RepeatableLaunch& launch) {
  const Outcome outcome = judge_launch(launch);
  if (has_run(outcome)) ++tally_.launches[launch.kernel_name()];
  for (const Finding& fault : outcome.harmless) {
    if (std::ranges::count(tally_.harmless, fault.identity(), &Finding::identity) == 0)
      tally_.harmless.push_back(fault);
  }
  if (outcome.verdict == Verdict::Pass) return std::nullopt;
  if (outcome.verdict != Verdict::Fail) {
    stop(outcome, std::nullopt);
    return emulator::Fault{emulator::FaultKind::Unsupported, outcome.reason};
  }
  const bool has_run_to_its_end =
      outcome.finding.kind == FindingKind::Race || outcome.finding.kind == FindingKind::UninitializedRead;
  if (keeps_going_ && has_run_to_its_end) {
    report(outcome, std::nullopt);
    return std::nullopt;
  }
  stop(outcome, launch.undo());
  return emulator::Fault{emulator::FaultKind::Trap, outcome.finding.message};
}

void Checker::stop(const Outcome& outcome, std::optional<emulator::LaunchSnapshot> launch) {
  if (!std::exchange(has_stopped_, true)) report(outcome, std::move(launch));
}

void Checker::report(const Outcome& outcome, std::optional<emulator::LaunchSnapshot> launch) {
  device_.hosting().outside_lock(
      [&] { call_python("reporting a fault", [&] { on_fault_(outcome, std::move(launch)); }); });
}

void bind_checker(nb::module_& module) {
  bind_launch_snapshot(module);
  nb::class_<Checker>(module, "Checker")
      .def(nb::init<const Device&, const std::vector<std::string>&, bool>(), nb::keep_alive<1, 2>())
      .def("begin", &Checker::begin, "name"_a, "schedule"_a, "ration"_a, "on_fault"_a)
      .def("suppresses", &Checker::suppresses)
      .def("launches", [](const Checker& self) { return self.tally().launches; })
      .def("harmless", [](const Checker& self) { return self.tally().harmless; })
      .def("suppressed", [](const Checker& self) { return self.tally().suppressed; })
      .def("take_coverage", &take_coverage_rows);
}

}  // namespace warpcheck::python
