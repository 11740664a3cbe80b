// Judges the values in a kernel's outputs: against the oracle or the user's reference, what a fixture states, and the
// user's .check().
#pragma once

#include <vector>

#include "reference/comparator.hpp"
#include "runner/binding/callbacks.hpp"
#include "runner/run_options.hpp"

namespace warpcheck {

class ValueJudge {
 public:
  ValueJudge(const Kernel& kernel, const Callbacks& callbacks) : kernel_(kernel), callbacks_(callbacks) {}

  // Counts the elements into the outcome, and adds a mismatch for each way in which some are wrong.
  // `others` are the outputs of the launcher that the kernel must match, if there is one.
  void judge(const Case& test_case, const RunOptions& options, const std::vector<Slot>& outputs, Outcome& outcome,
             const std::vector<Slot>* others = nullptr) const;
  // What judge() would accept for each element of each output.
  std::vector<std::vector<Accepted>> accepted(const Case& test_case, const RunOptions& options,
                                              const std::vector<Slot>* others = nullptr) const;

 private:
  // Empty if there is neither an operator nor a reference.
  std::vector<Expected> expect(const Case& test_case, std::span<const Slot> results = {}) const;
  bool can_judge_in_slices(const Case& test_case, const RunOptions& options) const;
  void judge_in_slices(const Case& test_case, const RunOptions& options, const std::vector<Slot>& outputs,
                       Outcome& outcome) const;
  void judge_output(const Case& test_case, const RunOptions& options, const std::vector<Slot>& outputs, size_t output,
                    const Expected& expected, Outcome& outcome) const;
  void judge_nan_bits(const Case& test_case, size_t output, const Tensor& actual, const Tensor& expected,
                      Outcome& outcome) const;
  void judge_by_check(const Case& test_case, const std::vector<Slot>& outputs, Outcome& outcome) const;
  void accept_only_kept_nans(const Case& test_case, const Tensor& expected, std::vector<Accepted>& elements) const;

  const Kernel& kernel_;
  const Callbacks& callbacks_;
  mutable std::vector<Expected> spare_;  // the oracle's last result, if that was small: only its memory matters
};

}  // namespace warpcheck
