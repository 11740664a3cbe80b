// run(Kernel, Case) -> Outcome: launches one loaded kernel and judges what it gives.
#pragma once

#include "runner/callbacks.hpp"
#include "runner/launcher.hpp"
#include "runner/library.hpp"
#include "runner/nan_inf.hpp"

namespace warpcheck {

struct RunOptions {
  NanInfCheck nan_inf;
  std::vector<Stated> stated;  // for each output, or none
  bool is_rationed = false;
  bool explains = false;  // trace a NaN or Inf in a finding back to its birth

  void fields(auto& visit) { visit(nan_inf, stated, is_rationed, explains); }
};

class Harness {
 public:
  // Runs the kernel's .setup(). Throws Error.
  Harness(const Cuda& cuda, const LoadedBinding& binding, Progress& progress);
  Harness(const Harness&) = delete;

  const Kernel& kernel() const { return kernel_; }
  bool is_spent() const { return launcher_.is_spent(); }

  // Runs the operator's and the contract's steps that make inputs valid. The case's layout must be admitted.
  void prepare(Case& test_case) const;
  // Why the contract rules out the case's values.
  std::optional<std::string> value_refusal(const Case& test_case) const;
  Outcome run(const Case& test_case, const RunOptions& options, const emulator::Feedback& feedback = {});

 private:
  void judge(const Case& test_case, const RunOptions& options, const std::vector<Slot>& outputs,
             Outcome& outcome) const;
  void check_determinism(const Case& test_case, const std::vector<Slot>& outputs, LaunchOptions options,
                         Outcome& outcome);
  void explain(const Case& test_case, const std::vector<Slot>& outputs, Finding& finding);

  Kernel kernel_;
  Callbacks callbacks_;
  Launcher launcher_;
};

}  // namespace warpcheck
