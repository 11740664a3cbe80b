// One loaded kernel: runs a case on a backend, and judges what it gives.
#pragma once

#include "reference/input_rules.hpp"
#include "runner/binding/callbacks.hpp"
#include "runner/binding/kernel_source.hpp"
#include "runner/judge/large/large_judge.hpp"
#include "runner/judge/launcher.hpp"
#include "runner/judge/values.hpp"
#include "runner/run_options.hpp"

namespace warpcheck {

class Harness final : public InputRules {
 public:
  // Throws Error.
  Harness(Backend& backend, const LoadedBinding& binding, Progress& progress);
  Harness(const Harness&) = delete;

  // Runs the kernel's .setup(), which a process does once. Throws Error or Unavailable.
  void set_up();

  const Kernel& kernel() const override { return kernel_; }
  void prepare(Case& test_case) const override;
  std::optional<std::string> value_refusal(const Case& test_case) const override;
  std::optional<WatchedRun> watch_reference(const Case& test_case) const override {
    return callbacks_.watch_reference(test_case);
  }

  // Whether any of those three may call a function of the binding's.
  bool makes_cases_with_users_code() const {
    return callbacks_.has_prepare() || callbacks_.has_where() || !kernel_.contract.padded.empty();
  }

  // Makes the case's earlier calls first, and stops at one that does not pass. `outputs` receives the last call's.
  Outcome run(const Case& test_case, const RunOptions& options, const emulator::Feedback& feedback = {},
              std::vector<Slot>* outputs = nullptr);
  // On a GPU, single calls can be made together ahead of their run(), which then only judges them.
  bool can_run_ahead() const { return backend_.can_launch_together(); }
  void run_ahead(std::vector<Case> cases) { launcher_.run_ahead(std::move(cases)); }
  bool has_run_ahead(const Case& test_case) const { return launcher_.has_run_ahead(test_case); }

  // These two serve a large case, with the small one that it is made from.
  // Runs one call on all of its blocks. The execution's outcome is the judged one.
  Execution run_whole(const Case& test_case, const RunOptions& options);
  // Judges outputs as if the launcher had given them.
  Outcome judge_results(const Case& test_case, const RunOptions& options, const std::vector<Slot>& outputs);
  // Only calls the launcher, to see what it launches. The inputs need no bytes, and nothing is judged.
  Outcome call(const Case& test_case, const RunSettings& settings) { return launcher_.call(test_case, settings); }
  // What run() would accept for each element of each output; nothing for an output that only a .check() judges.
  std::vector<std::vector<Accepted>> accepted(const Case& test_case, const RunOptions& options);

  // Whether any call so far was sampled or abandoned, which may have left the launcher's own state half-way.
  bool has_cut_call_short() const { return has_cut_call_short_; }
  // Whether the latest case was run whole after a sample of it.
  bool ran_sample_first() const { return ran_sample_first_; }
  // Whether the device has failed, so that only a new process can go on.
  bool is_spent() const { return launcher_.is_spent() || (other_launcher_ && other_launcher_->is_spent()); }

 private:
  // A case that has been run, and is being judged.
  struct Attempt {
    const Case& test_case;
    const RunOptions& options;
    const LaunchOptions& launch;
    const Execution& execution;
    const Execution* other;  // of the launcher that it must match, if that was run

    const std::vector<Slot>* other_outputs() const { return other != nullptr ? &other->outputs : nullptr; }
  };

  // Moving an Outcome costs a hundredth of a small case. So each function that a pass goes through returns either one
  // variable or one call's result, which the compiler builds in place.
  Outcome run_last_call(const Case& test_case, const RunOptions& options, const emulator::Feedback& feedback,
                        std::vector<Slot>* wanted_outputs);
  Outcome run_call(const Case& test_case, const RunOptions& options, const emulator::Feedback& feedback,
                   const emulator::Sampling& sampling, std::vector<Slot>& outputs);
  std::shared_ptr<SuppressionTally> start_tally(const RunOptions& options) const;
  Execution run_other_launcher(const Case& test_case, const LaunchOptions& launch);
  Outcome conclude(const Attempt& attempt);
  Outcome judge_and_explain(const Attempt& attempt);
  void check_promises(const Attempt& attempt, Outcome& outcome);
  void check_capture(const Attempt& attempt, Outcome& outcome);
  Outcome judge(const Attempt& attempt);
  Outcome judge_outputs(const Attempt& attempt, const std::vector<Slot>& outputs);
  void judge_written_values(const Attempt& attempt, std::vector<Slot> outputs, Outcome& outcome) const;
  void judge_other_winner(const Attempt& attempt, Outcome& outcome);
  void drop_suppressed(const Attempt& attempt, Outcome& outcome);
  void explain(const Attempt& attempt, Finding& finding);
  void trace_special_value(const Attempt& attempt, Finding& finding);

  Backend& backend_;
  Progress& progress_;
  Kernel kernel_;
  Callbacks callbacks_;
  Launcher launcher_;
  std::optional<Launcher> other_launcher_;  // that of .matches()
  ValueJudge values_;
  LargeJudge large_;
  // With nothing to count, it can serve every case.
  const std::shared_ptr<SuppressionTally> no_suppressions_ =
      std::make_shared<SuppressionTally>(std::vector<Suppression>{}, kernel_.name());
  bool has_cut_call_short_ = false;
  bool ran_sample_first_ = false;
};

}  // namespace warpcheck
