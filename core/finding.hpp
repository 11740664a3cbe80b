#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/error_map.hpp"

namespace warpcheck {

enum class FindingKind : uint8_t {
  Mismatch,
  UnwrittenOutput,
  InputModified,
  OutOfBounds,
  Misaligned,
  UninitializedRead,
  Race,
  BarrierDivergence,
  LaunchError,
  Hang,
  Crash,
  Nondeterminism,
  NanInf,
};

inline constexpr std::array<std::string_view, 13> kFindingNames{
    "mismatch", "unwritten-output",   "input-modified", "out-of-bounds", "misaligned", "uninitialized-read",
    "race",     "barrier-divergence", "launch-error",   "hang",          "crash",      "nondeterminism",
    "nan-inf"};

constexpr std::string_view name_of(FindingKind kind) { return kFindingNames[static_cast<size_t>(kind)]; }

constexpr std::optional<FindingKind> parse_finding_kind(std::string_view name) {
  for (size_t i = 0; i < kFindingNames.size(); ++i) {
    if (kFindingNames[i] == name) return static_cast<FindingKind>(i);
  }
  return std::nullopt;
}

struct Finding {
  FindingKind kind = FindingKind::Mismatch;
  std::string message;
  std::string file;  // empty where no line is known
  int64_t line = 0;
  // Tells apart faults of one kind at one line, such as a NaN and a wrong number. It never holds a size or a value.
  std::string symptom;
  // For a mismatch: the output, its first wrong element, and whether some element is far outside its bound.
  int64_t output = -1;
  int64_t element = -1;
  bool gross = true;

  // Such as "softmax.cuh:21".
  std::string location() const {
    return file.empty() ? "" : file.substr(file.rfind('/') + 1) + ':' + std::to_string(line);
  }
  // Findings with one identity are reported once.
  std::string identity() const { return std::string(name_of(kind)) + '|' + location() + '|' + symptom; }

  void fields(auto& visit) { visit(kind, message, file, line, symptom, output, element, gross); }
};

enum class Verdict : uint8_t {
  Pass,
  Fail,
  Unsupported,  // the emulator lacks something that the kernel uses
  Skipped,      // outside the contract, or past the ration of work
};

// What became of one case.
struct Outcome {
  Verdict verdict = Verdict::Pass;
  Finding finding;     // if it failed
  std::string reason;  // why it was unsupported or skipped, or why elements were not judged
  int64_t elements = 0;
  int64_t elements_judged = 0;
  int64_t checks_skipped = 0;  // outputs left out of the NaN and Inf check
  double closeness = 0;        // the largest error, as a share of its bound

  bool compared_batches = false;        // .batch_invariant() had a smaller batch to try
  std::optional<ErrorMap> errors = {};  // of a mismatch, if it was asked for

  void fields(auto& visit) {
    visit(verdict, finding, reason, elements, elements_judged, checks_skipped, closeness, compared_batches, errors);
  }
};

inline bool has_run(const Outcome& outcome) {
  return outcome.verdict == Verdict::Pass || outcome.verdict == Verdict::Fail;
}

// Outcomes of one sort tell a search nothing new. The first of each sort is the one that is pursued.
inline std::string sort_of(const Outcome& outcome) {
  const bool fails = outcome.verdict == Verdict::Fail;
  return fails ? outcome.finding.identity() + (outcome.finding.gross ? "" : "|marginal")
               : outcome.reason.substr(0, outcome.reason.find('\n'));
}

}  // namespace warpcheck
