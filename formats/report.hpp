// What a command found. docs/commands.md lists the fields of each format.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/case.hpp"
#include "core/finding.hpp"

namespace warpcheck {

struct Tally {
  int64_t cases = 0;  // that ran
  int64_t failed = 0;
  int64_t skipped = 0;
  int64_t elements = 0;
  int64_t elements_judged = 0;
  int64_t ordinary_cases = 0;
  int64_t ordinary_failed = 0;
  int64_t checks_skipped = 0;
  int64_t cases_not_judged = 0;  // with elements, of which none could be judged

  void add(const Outcome& outcome, bool is_ordinary);
  Tally& operator+=(const Tally& other);
};

struct ReportedFinding {
  Finding finding;
  Case test_case;
  std::string origin;   // such as "case 37, seed 1, shrunk from [64, 1025] in 58 runs"
  std::string fixture;  // empty if it could not be saved
  std::string device;
};

enum class Status : uint8_t { Pass, Fail, Unchecked };

struct KernelReport {
  std::string name;
  std::string op;
  bool judges_values = true;
  Tally tally;
  double seconds = 0;
  std::vector<ReportedFinding> findings;
  std::vector<std::string> obstacles;  // each kept the kernel from being checked in full
  std::vector<std::string> notes;

  // Whether no value was judged, although some cases had values to judge.
  bool judged_nothing() const { return judges_values && tally.elements > 0 && tally.elements_judged == 0; }
  Status status() const;
};

struct SkippedCase {
  std::string file, name, reason;
};

struct Report {
  uint64_t seed = 0;
  std::string device;       // "emulator", "gpu" or "both"
  std::string device_name;  // such as "NVIDIA H100"
  std::string architecture;
  std::vector<KernelReport> kernels;
  std::vector<SkippedCase> skipped;
  std::vector<std::string> errors;
  bool every_kernel_must_run = true;  // a replay may have cases for only some
  bool was_interrupted = false;

  // 2 for an error, else 1 for a finding, else 3 if something could not be checked, else 0.
  int exit_status() const;
};

std::string format_json(const Report& report);
std::string format_junit(const Report& report);
std::string format_sarif(const Report& report);

}  // namespace warpcheck
