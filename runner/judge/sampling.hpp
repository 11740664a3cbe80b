// Decides when a dear case is run on a sample of its blocks, and when that is not enough.
#pragma once

#include <functional>

#include "core/case.hpp"
#include "core/finding.hpp"
#include "emulator/control.hpp"
#include "reference/kernel.hpp"
#include "runner/run_options.hpp"

namespace warpcheck {

// Runs and judges a case.
using SampledRun = std::function<Outcome(const emulator::Sampling& sampling)>;

// Only a search samples, so a finding is always confirmed on all of its blocks. `run` leaves its results in
// `outputs`.
Outcome run_on_sample(const Kernel& kernel, const Case& test_case, const RunOptions& options, const SampledRun& run,
                      const std::vector<Slot>& outputs);

// Adds the launches' blocks and instructions to the outcome.
void count_blocks(const std::vector<emulator::LaunchRecord>& launches, Outcome& outcome);

// The warp instructions that all of the case's blocks would take, by those that ran.
double projected_instructions(const Outcome& outcome);

}  // namespace warpcheck
