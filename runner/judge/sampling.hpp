// Decides when a dear case is run on a sample of its blocks, and when that is not enough.
#pragma once

#include <vector>

#include "core/case.hpp"
#include "emulator/control.hpp"
#include "runner/judge/execution.hpp"
#include "runner/run_options.hpp"

namespace warpcheck {

// For the case's first run. Only a search samples, so a finding is always confirmed on all of its blocks.
emulator::Sampling sampling_for(const Kernel& kernel, const Case& test_case, const RunOptions& options);

// Whether, after a run under that sampling with this judged outcome, the case should run on all of its blocks.
bool wants_whole_run(const Kernel& kernel, const Case& test_case, const emulator::Sampling& sampling,
                     const Outcome& outcome, const std::vector<Slot>& outputs);

// Adds the launches' blocks and instructions to the outcome.
void count_blocks(const std::vector<emulator::LaunchRecord>& launches, Outcome& outcome);

// The warp instructions that all of the case's blocks would take, by those that ran.
double projected_instructions(const Outcome& outcome);

}  // namespace warpcheck
