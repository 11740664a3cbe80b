#include "search/replay.hpp"

#include <fmt/core.h>

#include <chrono>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/corpus.hpp"
#include "search/supervisor.hpp"

namespace warpcheck {
namespace {

class Replayer {
 public:
  Replayer(Session& session, const ReplayOptions& options, Report& report)
      : session_(session), options_(options), report_(report) {
    for (const SelectedKernel& selected : session.kernels) operators_.insert(selected.kernel.op_name);
  }

  void replay_file(const Path& path) {
    for (Fixture& fixture : read_fixtures(path)) {
      try {
        replay_case(fixture, path);
      } catch (const Error& error) {
        if (std::ranges::count(report_.errors, error.what()) == 0) report_.errors.emplace_back(error.what());
      }
    }
  }

 private:
  std::string operator_of(const Fixture& fixture, const Path& path) const {
    for (const std::string& known : operators_) {
      if (!operators_.contains(fixture.op) && lower_case(known) == lower_case(trim(fixture.op))) return known;
    }
    if (!fixture.op.empty()) return fixture.op;
    if (operators_.size() == 1) return *operators_.begin();
    if (operators_.contains(path.parent_path().filename().string())) return path.parent_path().filename().string();
    throw Error(
        fmt::format(R"({}: it names no "op", and the kernels have several ({}). Add one, or choose with --kernel)",
                    fixture.file, join({operators_.begin(), operators_.end()}, ", ")));
  }

  void replay_case(Fixture& fixture, const Path& path) {
    fixture.op = operator_of(fixture, path);
    // Another operator's own folder is not these kernels' business. A stray case may be a typing mistake, and is shown.
    if (options_.is_default_corpus && !operators_.contains(fixture.op) && path.parent_path().filename() == fixture.op)
      return;
    bool ran = false;
    std::string reason = "no selected kernel is a " + fixture.op;
    std::optional<size_t> nearest;  // the kernel that a skip is counted against
    int nearness = 0;
    for (size_t i = 0; i < session_.kernels.size(); ++i) {
      const Kernel& kernel = session_.kernels[i].kernel;
      if (kernel.op_name != fixture.op) continue;
      const std::variant<Trial, std::string> trial = trial_for(fixture, kernel);
      std::optional<std::string> refusal =
          fixture.skip_reason && !options_.runs_skipped ? fixture.skip_reason : std::nullopt;
      if (!refusal && trial.index() == 1) refusal = kernel.name() + ": " + std::get<std::string>(trial);
      if (!refusal) refusal = run(i, fixture, std::get<Trial>(trial));
      ran |= !refusal;
      const int near = 1 + (trial.index() == 0) +
                       (!fixture.inputs.empty() &&
                        std::ranges::count(kernel.inputs, fixture.inputs[0].tensor.dtype, &Argument::dtype) != 0);
      if (!refusal || near <= nearness) continue;
      nearest = i;
      nearness = near;
      reason = *refusal;
    }
    if (ran) return;
    report_.skipped.push_back({fixture.file, fixture.name, reason});
    if (nearest) ++report_.kernels[*nearest].tally.skipped;
  }

  // Returns why it did not run.
  std::optional<std::string> run(size_t index, const Fixture& fixture, const Trial& trial) {
    const SelectedKernel& kernel = session_.kernels[index];
    KernelReport& entry = report_.kernels[index];
    RunOptions run_options{session_.options.nan_inf, trial.stated, false, true};
    if (fixture.checks_nan_inf && run_options.nan_inf.mode == NanInfCheck::Mode::Off)
      run_options.nan_inf.mode = NanInfCheck::Mode::FromFiniteInputs;
    const auto start = std::chrono::steady_clock::now();
    std::vector<Outcome> outcomes;
    for (Crew& crew : session_.crews) {
      const Outcome& outcome =
          outcomes.emplace_back(session_.run(crew.workers[0], kernel, trial.test_case, run_options).outcome);
      if (outcome.verdict != Verdict::Skipped) note_reason(outcome, entry);
      if (outcome.verdict == Verdict::Fail)
        report_failure(crew, index, fixture, {trial.test_case, outcome.finding}, run_options);
    }
    entry.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (outcomes.size() == 2 && outcomes[0].verdict != outcomes[1].verdict)
      entry.notes.push_back("The devices' verdicts differ on " + fixture.where() + '.');
    const Outcome& outcome = outcomes.back().verdict == Verdict::Fail ? outcomes.back() : outcomes.front();
    if (outcome.verdict != Verdict::Pass && outcome.verdict != Verdict::Fail)
      return entry.name + ": " + outcome.reason.substr(0, outcome.reason.find('\n'));
    entry.tally.add(outcome, false);
    return std::nullopt;
  }

  void report_failure(Crew& crew, size_t index, const Fixture& fixture, const Failure& failure,
                      const RunOptions& run_options) {
    KernelReport& entry = report_.kernels[index];
    // A smaller case has no stated results, so only a failure that the oracle sees too can shrink.
    const bool was_shrunk = options_.minimizes && pursue(session_, crew.workers[0], session_.kernels[index], failure,
                                                         {run_options.nan_inf, {}}, fixture.where(), entry);
    if (!was_shrunk)
      entry.findings.push_back(
          {failure.finding, failure.test_case, fixture.where(), fixture.file, name_of(crew.device)});
    // What the failure left behind must not reach the next case.
    crew.workers[0].retire();
  }

  Session& session_;
  const ReplayOptions& options_;
  Report& report_;
  std::set<std::string> operators_;
};

}  // namespace

void replay(Session& session, const ReplayOptions& options, Report& report) {
  Replayer replayer(session, options, report);
  const auto guarded = [&](const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      report.errors.emplace_back(error.what());
    }
  };
  for (const Path& path : options.paths) {
    std::error_code ignored;
    if (options.is_default_corpus && !std::filesystem::exists(path, ignored)) continue;
    guarded([&] {
      for (const Path& file : find_fixture_files(path)) guarded([&] { replayer.replay_file(file); });
    });
  }
}

}  // namespace warpcheck
