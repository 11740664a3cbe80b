#include "fuzz/guide.hpp"

#include <algorithm>
#include <array>
#include <bit>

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
constexpr size_t kPageBytes = 4096;
constexpr double kClosenessSteps = 15;
constexpr uint64_t kMostCountedEqualities = 3;

alignas(kPageBytes) std::array<uint8_t, kMostCounters> all_counters;

// A feature is something that an input has shown. libFuzzer keeps each input that is the first to show one.
enum Feature : uint8_t { kCloseness, kDifferingBits, kMatchingLowBits, kHostComparison };

// The kind has 4 bits and the value 12. The hash spreads them over the counters.
uint64_t feature(Feature kind, uint64_t site, uint64_t value) { return Random(site << 16 | value << 4 | kind).next(); }

enum Ordering : uint8_t { kLess, kEqual, kGreater };

Ordering ordering_of(uint64_t left, uint64_t right) {
  if (left == right) return kEqual;
  return left < right ? kLess : kGreater;
}

bool is_equality_that_holds(const TracedComparison& comparison) {
  return comparison.is_equality && comparison.left == comparison.right;
}

void register_with_libfuzzer(std::span<uint8_t> counters) {
  __sanitizer_cov_8bit_counters_init(counters.data(), counters.data() + counters.size());
  // If other code in the program has a table of addresses and flags, libFuzzer wants one for these counters too. Any
  // address of code will do.
  static std::vector<uintptr_t> table(2 * counters.size());
  for (size_t i = 0; i < table.size(); i += 2) table[i] = reinterpret_cast<uintptr_t>(&feature);
  __sanitizer_cov_pcs_init(table.data(), table.data() + table.size());
}

}  // namespace

Guide::Guide(const std::vector<const Kernel*>& kernels, std::span<const PtxConstant> constants,
             const Progress& progress)
    : counters_(all_counters.data(), std::min(std::bit_ceil(kernels.size()) * kCountersPerKernel, kMostCounters)),
      progress_(progress) {
  for (const Kernel* kernel : kernels) mutators_.emplace_back(*kernel, constants, comparisons_);
  instance_ = this;
  register_with_libfuzzer(counters_);
}

void Guide::mutate(FuzzInput& input, Random& random) const { mutators_[kernel_of(input)].mutate(input, random); }

void Guide::mark(uint64_t feature) { counters_[feature & (counters_.size() - 1)] = 1; }

std::optional<FuzzInput> Guide::begin(std::span<const uint8_t> bytes) {
  // libFuzzer gives up unless some input has a feature, so every input has this one.
  counters_[0] = 1;
  comparisons_.begin_case();
  // It opens every start with an empty input, and a launcher that crashed on that case would never be given another.
  if (bytes.size() < sizeof(Recipe)) return std::nullopt;
  return decode(bytes);
}

emulator::Feedback Guide::feedback() {
  const auto compared = [](uint32_t site, uint64_t left, uint64_t right, bool is_equality) {
    instance_->comparisons_.add({.site = site, .left = left, .right = right, .is_equality = is_equality});
  };
  return {.counters = counters_, .compared = compared};
}

void Guide::compared_on_host(uintptr_t address, uint64_t left, uint64_t right) {
  if (progress_.phase.load(std::memory_order_relaxed) != Phase::Launcher) return;
  // Only an address's place in its page is the same in every process.
  const auto site = static_cast<uint32_t>(address % kPageBytes);
  comparisons_.add({.site = site, .left = left, .right = right});
  mark(feature(kHostComparison, site, ordering_of(left, right)));
}

void Guide::end(const FuzzInput& input, const Outcome& outcome) {
  if (outcome.verdict != Verdict::Pass) {
    // The fuzzer should not dwell on what already fails, nor meet it again at once in its next start.
    std::ranges::fill(counters_.subspan(1), 0);
    return;
  }
  mark(feature(kCloseness, kernel_of(input), static_cast<uint64_t>(outcome.closeness * kClosenessSteps)));
  mark_distances_from_equalities();
}

// An input that comes a bit nearer to an equality is kept. That counts anew for each other equality that holds, so
// that one condition is not given up for the next.
void Guide::mark_distances_from_equalities() {
  const std::vector<TracedComparison>& latest = comparisons_.latest();
  const auto holding =
      std::min<uint64_t>(std::ranges::count_if(latest, is_equality_that_holds), kMostCountedEqualities);
  for (const TracedComparison& comparison : latest) {
    if (!comparison.is_equality) continue;
    const uint64_t differing = comparison.left ^ comparison.right;
    mark(feature(kDifferingBits, comparison.site, holding << 8 | std::popcount(differing)));
    mark(feature(kMatchingLowBits, comparison.site, holding << 8 | std::countr_zero(differing)));
  }
}

}  // namespace warpcheck

// libFuzzer refers to these two weakly, which takes no object out of an archive. So they stay in the guide's file.

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* bytes, size_t count, size_t capacity, unsigned seed) {
  using namespace warpcheck;
  Random random(seed);
  FuzzInput input = decode({bytes, count});
  Guide::instance()->mutate(input, random);
  return encode(input, {bytes, capacity});
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_count, const uint8_t* second,
                                            size_t second_count, uint8_t* bytes, size_t capacity, unsigned seed) {
  using namespace warpcheck;
  Random random(seed);
  const FuzzInput child = Mutator::cross(decode({first, first_count}), decode({second, second_count}), random);
  return encode(child, {bytes, capacity});
}
