// What a command found. writers.hpp gives it in each format.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/case.hpp"
#include "core/edge_class.hpp"
#include "core/fault_profile.hpp"
#include "core/finding.hpp"
#include "formats/report/coverage.hpp"
#include "formats/report/large_tally.hpp"
#include "formats/report/observations.hpp"
#include "formats/suppression_file.hpp"

namespace warpcheck {

// The counts of one kernel's cases.
struct Tally {
  int64_t cases = 0;  // that ran
  int64_t failed = 0;
  int64_t skipped = 0;
  int64_t dropped = 0;  // of those skipped, for their cost
  // The cases of which only some blocks ran, and those cases' blocks.
  int64_t sampled = 0;
  int64_t sampled_blocks = 0;
  int64_t sampled_blocks_run = 0;
  int64_t elements = 0;
  int64_t elements_judged = 0;
  int64_t ordinary_cases = 0;
  int64_t ordinary_failed = 0;
  int64_t checks_skipped = 0;
  int64_t cases_not_judged = 0;  // with elements, of which none could be judged
  int64_t batches_compared = 0;
  int64_t faults_suppressed = 0;
  // Of the cases that passed, those in which nothing was launched, in which no output had an element, and which were
  // saved for a finding.
  int64_t passed_without_launch = 0;
  int64_t passed_without_elements = 0;
  int64_t saved_findings_passed = 0;
  int64_t sequences = 0;  // of several calls, which count as cases only if they fail
  // A sweep of bit patterns is counted apart: it would outweigh all other cases in the share that was judged.
  int64_t sweep_cases = 0;
  int64_t patterns_swept = 0;
  std::array<int64_t, kEdgeClasses.size()> edge_cases{};  // how many cases had each class

  void add(const Outcome& outcome, bool is_ordinary);
  void add(const EdgeClasses& classes);
  Tally& operator+=(const Tally& other);
};

struct ReportedFinding {
  Finding finding;
  Case test_case;
  std::string origin;   // such as "case 37, seed 1, shrunk from [64, 1025] in 58 runs"
  std::string fixture;  // empty if it could not be saved
  std::string device;
  std::string inputs = {};  // the case, as a person reads it
  int64_t largest_input = 0;
  int64_t after_cases = 0;  // how long the search took to meet it
  double after_seconds = 0;
  std::string clause = {};              // what would rule it out, such as ".aligned(16)"
  std::string reason = {};              // why it is expected, if it is
  std::optional<ErrorMap> errors = {};  // of the case as it was found
  FaultProfile profile = {};            // which other failures are the same fault
};

enum class Status : uint8_t { Pass, Fail, Unchecked };

struct KernelReport {
  std::string name;
  std::string op;
  bool judges_values = true;
  bool was_searched = false;  // and not only given saved cases
  Tally tally;
  double seconds = 0;
  std::vector<ReportedFinding> findings;
  std::vector<ReportedFinding> expected_failures;
  std::vector<std::string> unexpected_passes;  // fixtures that are marked as failing, and no longer do
  std::string suggested_clauses;               // a chain with which the same search passes
  std::vector<std::string> obstacles;          // each kept the kernel from being checked in full
  std::vector<std::string> notes;
  Observations observed;
  LargeTally large;

  // Whether no value was judged, although some cases had values to judge.
  bool judged_nothing() const { return judges_values && tally.elements > 0 && tally.elements_judged == 0; }
  // Why its cases prove nothing, although none gave a finding. Nothing if they do prove something.
  std::optional<std::string> why_nothing_was_checked() const;
  // That, after the obstacles.
  std::vector<std::string> all_obstacles() const;
  // The notes, and then one for each harmless fault.
  std::vector<std::string> all_notes() const;
  Status status() const;
  // A few sentences on the sizes, tiles and blocks that its cases reached, and on those that they did not.
  std::vector<std::string> describe_reach() const;
  // Such as "1000 cases, 3 failed, 99.1% of 81234 elements judged, 0.91 s".
  std::string counts() const;
};

struct SkippedCase {
  std::string file;
  std::string name;
  std::string reason;
};

// One of several runs that share a search.
struct Shard {
  int64_t index = 0;
  int64_t count = 1;

  bool has(int64_t item) const { return count == 1 || item % count == index; }
};

struct Report {
  uint64_t seed = 0;
  Shard shard;
  std::string source;       // the file of kernels
  std::string device;       // "emulator", "gpu" or "both"
  std::string device_name;  // such as "NVIDIA H100"
  std::string architecture;
  std::vector<KernelReport> kernels;
  std::vector<SkippedCase> skipped;
  std::vector<std::string> errors;
  std::vector<std::string> warnings;  // of files and keys that were not read; they change no status
  std::vector<SuppressionLine> suppressions;
  Coverage coverage;
  bool every_kernel_must_run = true;  // a replay may have cases for only some
  bool was_interrupted = false;

  // "Sizes past 2^31 were not tried...", if some kernel was searched without .large(). Otherwise empty.
  std::string describe_untried_sizes() const;
  // 2 for an error, else 1 for a finding, else 3 if something could not be checked, else 0.
  int exit_status() const;
  // Whether the run passed or found something, and so did its job.
  bool has_verdict() const;
};

std::string_view name_of(Status status);
// What an unexpected pass means, and what to do about it.
std::string describe_unexpected_pass(const std::string& fixture);

}  // namespace warpcheck
