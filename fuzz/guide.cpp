#include "fuzz/guide.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): the names are libFuzzer's.
extern "C" {
void __sanitizer_cov_8bit_counters_init(uint8_t* start, uint8_t* stop);
void __sanitizer_cov_pcs_init(const uintptr_t* start, const uintptr_t* stop);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace warpcheck {
namespace {

// libFuzzer clears and scans them all for each input, so a kernel gets no more than it needs.
constexpr size_t kCountersPerKernel = 1 << 14;
constexpr size_t kMostCounters = 1 << 17;
constexpr double kClosenessSteps = 15;
constexpr uint64_t kMostMatches = 3;

alignas(4096) std::array<uint8_t, kMostCounters> all_counters;

enum Feature : uint8_t { kCloseness, kDifferingBits, kMatchingLowBits, kHostComparison };

uint64_t feature(Feature kind, uint64_t site, uint64_t value) { return Random(site << 16 | value << 4 | kind).next(); }

}  // namespace

Guide::Guide(const std::vector<const Kernel*>& kernels, std::span<const PtxConstant> constants,
             const Progress& progress)
    : counters_(all_counters.data(), std::min(std::bit_ceil(kernels.size()) * kCountersPerKernel, kMostCounters)),
      progress_(progress) {
  for (const Kernel* kernel : kernels) mutators_.emplace_back(*kernel, constants, comparisons_);
  instance_ = this;
  __sanitizer_cov_8bit_counters_init(counters_.data(), counters_.data() + counters_.size());
  // If other code in the program has a table of addresses and flags, libFuzzer wants one for these counters too.
  static std::vector<uintptr_t> table(2 * counters_.size());
  for (size_t i = 0; i < table.size(); i += 2) table[i] = reinterpret_cast<uintptr_t>(&feature);
  __sanitizer_cov_pcs_init(table.data(), table.data() + table.size());
}

void Guide::mutate(FuzzInput& input, Random& random) const { mutators_[kernel_of(input)].mutate(input, random); }

void Guide::mark(uint64_t feature) { counters_[feature & (counters_.size() - 1)] = 1; }

std::optional<FuzzInput> Guide::begin(std::span<const uint8_t> bytes) {
  // libFuzzer gives up unless some input has a feature. It also opens every start with an empty input, and a launcher
  // that crashed on that one case would never be given another.
  counters_[0] = 1;
  comparisons_.begin_case();
  return bytes.size() < sizeof(Recipe) ? std::nullopt : std::optional(decode(bytes));
}

emulator::Feedback Guide::feedback() {
  return {counters_, [](uint32_t site, uint64_t a, uint64_t b, bool is_equality) {
            instance_->comparisons_.add({site, a, b, is_equality});
          }};
}

void Guide::compared_on_host(uintptr_t site, uint64_t a, uint64_t b) {
  if (progress_.phase.load(std::memory_order_relaxed) != Phase::Launcher) return;
  // Only an address's place in its page is the same in every process.
  const auto place = static_cast<uint32_t>(site & 0xfff);
  comparisons_.add({place, a, b, false});
  mark(feature(kHostComparison, place, (a >= b) + (a > b)));
}

void Guide::end(const FuzzInput& input, const Outcome& outcome) {
  // The fuzzer should not dwell on what already fails, nor meet it again at once in its next start.
  if (outcome.verdict != Verdict::Pass) return std::fill(counters_.begin() + 1, counters_.end(), 0);
  mark(feature(kCloseness, kernel_of(input), static_cast<uint64_t>(outcome.closeness * kClosenessSteps)));
  // An input that comes a bit nearer to an equality is kept. That counts anew for each other equality that holds, so
  // that one condition is not given up for the next.
  const std::vector<Comparisons::Pair>& pairs = comparisons_.latest();
  const auto matches = std::min<uint64_t>(
      std::ranges::count_if(pairs, [](const auto& pair) { return pair.is_equality && pair.a == pair.b; }),
      kMostMatches);
  for (const Comparisons::Pair& pair : pairs) {
    if (!pair.is_equality) continue;
    mark(feature(kDifferingBits, pair.site, matches << 8 | std::popcount(pair.a ^ pair.b)));
    mark(feature(kMatchingLowBits, pair.site, matches << 8 | std::countr_zero(pair.a ^ pair.b)));
  }
}

}  // namespace warpcheck

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* bytes, size_t count, size_t capacity, unsigned seed) {
  using namespace warpcheck;
  Random random(seed);
  FuzzInput input = decode({bytes, count});
  Guide::instance()->mutate(input, random);
  return encode(input, {bytes, capacity});
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* a, size_t a_count, const uint8_t* b, size_t b_count,
                                            uint8_t* child, size_t capacity, unsigned seed) {
  using namespace warpcheck;
  Random random(seed);
  return encode(Mutator::cross(decode({a, a_count}), decode({b, b_count}), random), {child, capacity});
}
