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

// Runs the case once, and sets `seen`. A ration, in warp instructions, replaces the case's own limits.
using RunTrial = std::function<Execution(const emulator::Trial& trial, std::optional<uint64_t> ration,
                                         emulator::Observations& seen)>;

using CompareOutputs =
    std::function<std::optional<Difference>(const std::vector<Slot>& outputs, const std::vector<Slot>& others)>;

// A case that raises no doubt is run once. The doubts that change nothing are in Outcome::harmless.
Execution judge_by_consequence(const Kernel& kernel, const RunTrial& run);
// The same, for work that no binding describes.
Execution judge_by_consequence(const CompareOutputs& compare, const RunTrial& run);

}  // namespace warpcheck
