// Shares one kernel's search among a crew's workers.
#pragma once

#include <set>

#include "search/supervisor.hpp"

namespace warpcheck {

struct Campaign {
  Tally tally;
  std::vector<Reply> events;  // in order of case
  std::set<int64_t> failing;  // the cases, in a RapidCheck search
  bool stopped_early = false;
};

// For RapidCheck and a number of cases, the result does not depend on the number of workers: the cases are dealt out
// in batches, and the batches are merged in order. If it is interrupted, it returns what it has.
Campaign run_campaign(Session& session, Crew& crew, const SelectedKernel& kernel, const SearchOptions& options);

}  // namespace warpcheck
