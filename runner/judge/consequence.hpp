// Judges a racing read or an undefined value by what it changes, by running the case again with others in its place.
// emulator/inquiry.hpp is the emulator's side.
//
// The emulator follows such a value to an output or an address by itself. But it cannot follow one through a branch,
// and it loses one that shares a register with defined bits. Those it leaves as doubts. A doubt is a finding if some
// other garbage changes an output, the addresses that are written, or how the launcher ends. Otherwise it is a note.
// The garbage is the same each time, so a finding replays.
#pragma once

#include <functional>
#include <optional>

#include "emulator/inquiry.hpp"
#include "runner/judge/execution.hpp"

namespace warpcheck {

struct TrialRun {
  Execution execution;
  emulator::Observations seen;
};

// Runs the case once. A ration, in warp instructions, replaces the case's own limits.
using RunTrial = std::function<TrialRun(const emulator::Trial& trial, std::optional<uint64_t> ration)>;

using CompareOutputs =
    std::function<std::optional<Difference>(const std::vector<Slot>& outputs, const std::vector<Slot>& others)>;

emulator::Trial first_trial();
// Whether that trial's result stands as it is, as it does for most cases.
bool leaves_no_doubt(const emulator::Observations& seen);

// Goes on from the first trial. The doubts that change nothing are in Outcome::harmless.
Execution judge_by_consequence(const Kernel& kernel, const RunTrial& run, TrialRun first);
// For work that no binding describes. It runs the first trial too, and no other if that raises no doubt.
Execution judge_by_consequence(const CompareOutputs& compare, const RunTrial& run);

}  // namespace warpcheck
