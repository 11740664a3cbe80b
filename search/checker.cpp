#include "search/checker.hpp"

#include <unistd.h>

#include "core/wire.hpp"

namespace warpcheck {
namespace {

// What launchers that leak, or that were unwound at a fault, may leave on the device before a fresh worker takes over.
constexpr uint64_t kMaxLeakedBytes = uint64_t{1} << 30;
constexpr int64_t kCasesBetweenLogTrims = 256;

}  // namespace

void send_reply(const Reply& reply) {
  std::string bytes;
  pack(bytes, reply);
  if (!send_message(kChannelDescriptor, bytes)) _exit(EXIT_FAILURE);
}

Checker::Checker(Harness& harness, const Cuda& cuda, Board& board, const Request& request)
    : harness_(harness), cuda_(cuda), board_(board), options_(request.options) {}

bool Checker::is_spent() const {
  return harness_.is_spent() || (cuda_.control != nullptr && cuda_.control->allocated_bytes() > kMaxLeakedBytes);
}

void Checker::publish(const Case& test_case) {
  buffer_.clear();
  pack(buffer_, test_case);
  board_.case_bytes = buffer_.copy(board_.case_data(), Board::kBytes - sizeof(Board));
}

Reply Checker::run(Case& test_case, bool prepares) {
  Reply reply;
  board_.case_bytes = 0;
  if (prepares) {
    harness_.prepare(test_case);
    publish(test_case);
  }
  const std::optional<std::string> refusal = harness_.value_refusal(test_case);
  reply.outcome = refusal ? Outcome{Verdict::Skipped, {}, *refusal} : harness_.run(test_case, options_);
  if (prepares && reply.outcome.verdict == Verdict::Fail) reply.test_case = std::move(test_case);
  return reply;
}

Outcome Checker::check(int64_t index, const Recipe& recipe, std::span<const Patch> patches,
                       const emulator::Feedback& feedback) {
  // The log keeps a crash's last words; a kernel that prints must not fill the memory with it.
  if (index % kCasesBetweenLogTrims == 0 && ftruncate(STDERR_FILENO, 0) != 0) errno = 0;
  board_.index = index;
  board_.is_ordinary = recipe.has(Recipe::kOrdinary);
  std::optional<Case> test_case = cook(harness_, recipe, patches);
  Outcome outcome{Verdict::Skipped, {}, "Some cases could not be made: .where() or another clause rejected every try."};
  if (test_case) {
    publish(*test_case);
    outcome = harness_.run(*test_case, options_, feedback);
  }
  // A sweep would outweigh all other cases in the share that was judged.
  if (recipe.has(Recipe::kEveryPattern)) outcome.elements = outcome.elements_judged = 0;
  board_.tally.add(outcome, board_.is_ordinary);
  const bool fails = outcome.verdict == Verdict::Fail;
  if ((fails || !outcome.reason.empty()) && reported_.insert(sort_of(outcome)).second) {
    send_reply({.kind = Reply::Kind::Event,
                .outcome = outcome,
                .test_case = fails ? std::move(test_case) : std::nullopt,
                .index = index});
  }
  return outcome;
}

}  // namespace warpcheck
