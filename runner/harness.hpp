// run(Kernel, Case) -> Outcome: launches one loaded kernel and judges what it gives.
#pragma once

#include "reference/comparator.hpp"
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
  bool maps_errors = false;

  void fields(auto& visit) { visit(nan_inf, stated, is_rationed, explains, maps_errors); }
};

class Harness {
 public:
  // Throws Error.
  Harness(const Cuda& cuda, const LoadedBinding& binding, Progress& progress);
  Harness(const Harness&) = delete;

  // Runs the kernel's .setup(), which a process does once. Throws Error or Unavailable.
  void set_up();

  const Kernel& kernel() const { return kernel_; }
  bool is_spent() const { return launcher_.is_spent(); }

  // Runs the operator's and the contract's steps that make inputs valid. The case's layout must be admitted.
  void prepare(Case& test_case) const;
  // Why the contract rules out the case's values.
  std::optional<std::string> value_refusal(const Case& test_case) const;
  Outcome run(const Case& test_case, const RunOptions& options, const emulator::Feedback& feedback = {});
  // What run() would accept for each element of each output; nothing for an output that only a .check() judges.
  std::vector<std::vector<Accepted>> accepted(const Case& test_case, const RunOptions& options) const;

 private:
  std::vector<Expected> expect(const Case& test_case) const;
  void judge(const Case& test_case, const RunOptions& options, const std::vector<Slot>& outputs,
             Outcome& outcome) const;
  void judge_nan_bits(const Case& test_case, size_t output, const Tensor& actual, const Tensor& expected,
                      Outcome& outcome) const;
  void explain(const Case& test_case, const std::vector<Slot>& outputs, Finding& finding);

  const Cuda& cuda_;
  Progress& progress_;
  Kernel kernel_;
  Callbacks callbacks_;
  Launcher launcher_;
};

}  // namespace warpcheck
