// The few calls of a process that most likely explain a failure which does not recur alone: the first, which may have
// set something up for good, and the latest, which may have left something behind.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "reference/kernel.hpp"

namespace warpcheck {

class CallHistory {
 public:
  // Only a call that passed, and ran to its end.
  void add(Case call) { trade(call); }
  // The same, but it leaves in `call` what it no longer keeps, so that the memory can be used again.
  void trade(Case& call);

  // Cases that end in `last`, and may fail as it did. The likeliest is first.
  std::vector<Case> sequences_ending_in(const Kernel& kernel, const Case& last) const;

  void fields(auto& visit) { visit(calls_, oldest_, count_); }

 private:
  std::vector<Case> calls_in_order() const;

  std::vector<Case> calls_;  // the first, and then a ring of the latest
  int64_t oldest_ = 1;       // its place in that ring
  int64_t count_ = 0;        // also of those that are not kept
};

}  // namespace warpcheck
