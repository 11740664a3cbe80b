#include "runner/judge/sampling.hpp"

#include "core/abandonment.hpp"
#include "runner/backend/backend.hpp"

namespace warpcheck {
namespace {

// In warp instructions.
constexpr uint64_t kDefaultSampleBudget = 2'000'000;
constexpr double kMostForWholeRun = 40'000'000;
// The first, the last, the second along every axis, and one from the middle.
constexpr uint64_t kLeastSampledBlocks = 4;

// Its calls depend on one another, or are compared with another launcher's, whose blocks are not the same.
bool must_run_whole(const Kernel& kernel, const Case& test_case) {
  return kernel.contract.has_matches || !kernel.contract.zeroed_once.empty() || !test_case.earlier_calls.empty();
}

bool leaves_an_end_unknown(const std::vector<Slot>& outputs) {
  return std::ranges::any_of(outputs, [](const Slot& output) {
    return output && output->size() != 0 && !output->is_known(output->size() - 1);
  });
}

bool is_worth_running_whole(const Kernel& kernel, const Case& test_case, uint64_t budget, const Outcome& sampled,
                            const std::vector<Slot>& outputs) {
  constexpr double kCheapInBudgets = 4;
  constexpr uint64_t kOneCaseIn = 3;
  const double cost = projected_instructions(sampled);
  if (cost > kMostForWholeRun) return false;
  if (kernel.judges_values() && sampled.elements_judged == 0) return true;
  // The end may never be written, and only all of the blocks can show that. But it is also usual for a loop that
  // strides over the grid, which must not make every case dear.
  const bool is_its_turn = (test_case.schedule + test_case.largest_input()) % kOneCaseIn == 0;
  return leaves_an_end_unknown(outputs) && (cost <= kCheapInBudgets * budget || is_its_turn);
}

}  // namespace

emulator::Sampling sampling_for(const Kernel& kernel, const Case& test_case, const RunOptions& options) {
  const bool may_sample = options.is_rationed || options.sample_above != 0;
  if (!may_sample || must_run_whole(kernel, test_case)) return {};
  const uint64_t budget = options.sample_above != 0 ? options.sample_above : kDefaultSampleBudget;
  return {.budget = budget, .least_blocks = kLeastSampledBlocks};
}

bool wants_whole_run(const Kernel& kernel, const Case& test_case, const emulator::Sampling& sampling,
                     const Outcome& outcome, const std::vector<Slot>& outputs) {
  const bool was_whole = sampling.least_blocks == 0;
  if (was_whole) return false;
  if (outcome.verdict != Verdict::Pass) return needs_unknown_values(outcome);
  return was_sampled(outcome) && is_worth_running_whole(kernel, test_case, sampling.budget, outcome, outputs);
}

void count_blocks(const std::vector<emulator::LaunchRecord>& launches, Outcome& outcome) {
  for (const emulator::LaunchRecord& launch : launches) {
    outcome.blocks += static_cast<int64_t>(launch.blocks);
    outcome.blocks_run += static_cast<int64_t>(launch.blocks_run);
    outcome.instructions += launch.instructions;
  }
}

double projected_instructions(const Outcome& outcome) {
  const auto run = static_cast<double>(std::max<int64_t>(outcome.blocks_run, 1));
  return static_cast<double>(outcome.instructions) * static_cast<double>(outcome.blocks) / run;
}

}  // namespace warpcheck
