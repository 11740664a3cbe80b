// Runs a search in workers, then confirms, shrinks and saves what it found.
#pragma once

#include <optional>

#include "search/session.hpp"
#include "search/shrinker.hpp"

namespace warpcheck {

struct SearchOptions {
  enum class Engine : uint8_t { RapidCheck, LibFuzzer };
  Engine engine = Engine::RapidCheck;
  uint64_t seed = 1;
  std::optional<int64_t> cases;
  std::optional<double> seconds;
};

// Adds to the kernel's report. After Interrupted, the report holds what was found until then.
void search(Session& session, const SelectedKernel& kernel, const SearchOptions& options, KernelReport& report);

// Runs the failure again in a fresh worker, shrinks it, and saves and reports it unless the report has its like.
// Returns false if it did not fail again.
bool pursue(Session& session, Worker& worker, const SelectedKernel& kernel, const Failure& failure,
            const RunOptions& options, const std::string& origin, KernelReport& report);

// Keeps an outcome's reason as an obstacle or a note.
void note_reason(const Outcome& outcome, KernelReport& report);

}  // namespace warpcheck
