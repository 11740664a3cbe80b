// Runs saved cases against a session's kernels.
#pragma once

#include <functional>

#include "formats/fixture.hpp"
#include "search/session.hpp"

namespace warpcheck {

struct ReplayOptions {
  std::vector<Path> paths;
  bool is_default_corpus = false;  // it may be missing, and holds other kernels' cases too
  bool runs_skipped = false;
  bool minimizes = false;  // shrink and save what fails
};

// A file that cannot be read becomes one of the report's errors, and the others still run.
void replay(Session& session, const ReplayOptions& options, Report& report);

}  // namespace warpcheck
