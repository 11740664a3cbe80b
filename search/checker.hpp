// The one check(Case) that RapidCheck and libFuzzer call from inside a worker.
#pragma once

#include <set>
#include <string>

#include "search/kitchen.hpp"
#include "search/protocol.hpp"

namespace warpcheck {

class Checker {
 public:
  Checker(Harness& harness, const Cuda& cuda, Board& board, const Request& request);

  const Kernel& kernel() const { return harness_.kernel(); }

  // Makes the case, publishes it, runs it and counts it. The first outcome of each sort goes to the supervisor.
  Outcome check(int64_t index, const Recipe& recipe, std::span<const Patch> patches = {},
                const emulator::Feedback& feedback = {});

  // One given case, which it prepares first if asked to.
  Reply run(Case& test_case, bool prepares);

  // Whether this process should give way to a fresh one.
  bool is_spent() const;

 private:
  void publish(const Case& test_case);

  Harness& harness_;
  const Cuda& cuda_;
  Board& board_;
  RunOptions options_;
  std::set<std::string> reported_;
  std::string buffer_;
};

void send_reply(const Reply& reply);

}  // namespace warpcheck
