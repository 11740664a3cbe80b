#include "fuzz/driver.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>

#include "core/error.hpp"
#include "fuzz/mutator.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): the names are libFuzzer's.
extern "C" {
int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*callback)(const uint8_t*, size_t));
void __sanitizer_cov_8bit_counters_init(uint8_t* start, uint8_t* stop);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace warpcheck {
namespace {

constexpr size_t kCounters = 1 << 14;
constexpr size_t kClosenessSteps = 16;
// Indices and sizes are smaller than this, and how near they come to each other says nothing.
constexpr uint64_t kLeastDataOperand = 1 << 18;

// libFuzzer's callbacks take no context.
struct FuzzTarget {
  Checker& checker;
  const Request& request;
  const std::function<void(Reply)>& finish;
  Mutator mutator{checker.kernel()};
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  int64_t index = request.first;
};

FuzzTarget* target = nullptr;

alignas(4096) std::array<uint8_t, kCounters> counters;

// The number of differing bits is a feature, so an input that comes a bit nearer to an equality is kept.
void compared(uint32_t site, uint64_t a, uint64_t b, int /*bytes*/) {
  target->mutator.remember(2 * site, a);
  target->mutator.remember(2 * site + 1, b);
  if (std::max(a, b) >= kLeastDataOperand) counters[(site * 2654435761U + std::popcount(a ^ b)) % kCounters] = 1;
}

int check_input(const uint8_t* bytes, size_t count) {
  // libFuzzer gives up unless some input has a feature. It also opens every start with an empty input, and a launcher
  // that crashed on that one case would never be given another.
  counters[0] = 1;
  if (count < sizeof(Recipe)) return 0;
  const FuzzInput input = decode({bytes, count});
  Reply reply{.index = target->index++};
  try {
    const Outcome outcome = target->checker.check(reply.index, input.recipe, input.patches, {counters, compared});
    counters[static_cast<size_t>(outcome.closeness * (kClosenessSteps - 1))] = 1;
    // The fuzzer should not dwell on what already fails, nor meet it again at once in its next start.
    if (outcome.verdict != Verdict::Pass) std::fill(counters.begin() + 1, counters.end(), 0);
    if (outcome.verdict == Verdict::Fail && outcome.finding.kind == FindingKind::Hang) reply.outcome = outcome;
  } catch (const Error& error) {
    reply = {.kind = Reply::Kind::Error, .text = error.what()};
  }
  const Request& request = target->request;
  const bool is_late = request.seconds > 0 && std::chrono::steady_clock::now() - target->start >
                                                  std::chrono::duration<double>(request.seconds);
  if (reply.kind == Reply::Kind::Error || reply.outcome.verdict == Verdict::Fail || is_late ||
      target->index >= request.last || target->checker.is_spent()) {
    reply.is_spent = true;
    target->finish(reply);
    _exit(EXIT_SUCCESS);
  }
  return 0;
}

}  // namespace

void run_fuzzer(Checker& checker, const Request& request, const std::function<void(Reply)>& finish) {
  FuzzTarget state{checker, request, finish};
  target = &state;
  __sanitizer_cov_8bit_counters_init(counters.data(), counters.data() + counters.size());
  const std::string& corpus = request.arguments.at(0);
  // The supervisor owns signals, deadlines and saving, so libFuzzer's are off.
  std::vector<std::string> arguments{"warpcheck",
                                     corpus,
                                     fmt::format("-seed={}", request.seed % INT32_MAX + 1),
                                     fmt::format("-max_len={}", FuzzInput::kMaxBytes),
                                     "-artifact_prefix=" + corpus + "/../",
                                     "-len_control=0",
                                     "-verbosity=0",
                                     "-timeout=0",
                                     "-rss_limit_mb=0",
                                     "-detect_leaks=0",
                                     "-report_slow_units=1000000"};
  for (const char* signal : {"segv", "bus", "abrt", "ill", "fpe", "int", "term", "xfsz", "usr1", "usr2"})
    arguments.push_back(fmt::format("-handle_{}=0", signal));
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  int count = static_cast<int>(pointers.size());
  char** list = pointers.data();
  _exit(LLVMFuzzerRunDriver(&count, &list, check_input));
}

}  // namespace warpcheck

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* bytes, size_t count, size_t capacity, unsigned seed) {
  using namespace warpcheck;
  Random random(seed);
  FuzzInput input = decode({bytes, count});
  target->mutator.mutate(input, random);
  return encode(input, {bytes, capacity});
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* a, size_t a_count, const uint8_t* b, size_t b_count,
                                            uint8_t* child, size_t capacity, unsigned seed) {
  using namespace warpcheck;
  Random random(seed);
  return encode(Mutator::cross(decode({a, a_count}), decode({b, b_count}), random), {child, capacity});
}
