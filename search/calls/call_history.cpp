#include "search/calls/call_history.hpp"

#include <algorithm>
#include <utility>

namespace warpcheck {
namespace {

constexpr int64_t kCallsKept = 4;
// A history travels with failures from process to process.
constexpr int64_t kLargestKeptInput = 1 << 20;
// In the unit of Kernel::work.
constexpr int64_t kMostWorkInRepeats = 16'000'000;

Case after_calls(std::vector<Case> earlier_calls, Case last) {
  last.earlier_calls = std::move(earlier_calls);
  return last;
}

}  // namespace

void CallHistory::trade(Case& call) {
  ++count_;
  if (call.largest_input() > kLargestKeptInput) return;
  if (std::ssize(calls_) < kCallsKept) return calls_.push_back(std::move(call));
  calls_[oldest_].swap(call);
  oldest_ = oldest_ + 1 < kCallsKept ? oldest_ + 1 : 1;
}

std::vector<Case> CallHistory::calls_in_order() const {
  std::vector<Case> calls = calls_;
  if (!calls.empty()) std::rotate(calls.begin() + 1, calls.begin() + oldest_, calls.end());
  return calls;
}

std::vector<Case> CallHistory::sequences_ending_in(const Kernel& kernel, const Case& last) const {
  const std::vector<Case> calls = calls_in_order();
  std::vector<Case> sequences;
  if (!calls.empty()) sequences.push_back(after_calls(calls, last));
  sequences.push_back(after_calls({last}, last));
  if (count_ <= std::ssize(calls)) return sequences;

  // A ring of buffers, or a narrow count of calls, goes wrong only after so many. An empty call may not count.
  const Case* cheapest = &last;
  for (const Case& call : calls) {
    if (call.largest_input() != 0 && kernel.work(call) < kernel.work(*cheapest)) cheapest = &call;
  }
  const int64_t affordable = kMostWorkInRepeats / std::max<int64_t>(kernel.work(*cheapest), 1);
  const int64_t repeats = std::min({2 * count_, affordable, kMostEarlierCalls});
  if (repeats > 1) sequences.push_back(after_calls(std::vector<Case>(repeats, *cheapest), last));
  return sequences;
}

}  // namespace warpcheck
