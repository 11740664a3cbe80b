#include "fuzz/patch_mutations.hpp"

#include <algorithm>

#include "search/generate/values/edge_values.hpp"
#include "search/generate/values/weighted.hpp"

namespace warpcheck {
namespace {

constexpr int64_t kNewPatchOneIn = 4;
constexpr int64_t kUnrelatedPositionOneIn = 3;
constexpr uint32_t kStepsFromPatch[] = {0, 0, 0, 1};

// The patch to change, which is the last, and what a mutation may take its new bits from.
struct PatchSite {
  std::vector<Patch>& patches;
  DType type;
  std::span<const PtxConstant> constants;
  const Comparisons& comparisons;
  Random& random;

  uint64_t& bits() const { return patches.back().bits; }
  int64_t width() const { return 8 * bytes_of(type); }
};

void set_to_edge(const PatchSite& site) { site.bits() = any_edge(site.type, site.random); }

void set_to_compared(const PatchSite& site) { site.bits() = site.comparisons.draw_operand(site.random); }

void set_beside_compared(const PatchSite& site) {
  const int64_t steps = site.random.between(-1, 1);
  const uint64_t compared = site.comparisons.draw_operand(site.random);
  site.bits() = neighbour(site.type, compared & all_bits(site.type), steps);
}

void step_by_power_of_two(const PatchSite& site) {
  const int64_t direction = site.random.pick({1, -1});
  const int64_t distance = int64_t{1} << site.random.below(site.width() - 1);
  site.bits() = neighbour(site.type, site.bits() & all_bits(site.type), direction * distance);
}

void remove_patch(const PatchSite& site) { site.patches.pop_back(); }

void set_beside_constant(const PatchSite& site) {
  if (site.constants.empty()) return set_to_edge(site);
  const int64_t steps = site.random.between(-1, 1);
  const PtxConstant constant = site.random.pick(site.constants);
  site.bits() = neighbour(site.type, constant.as(site.type), steps);
}

void flip_bit(const PatchSite& site) { site.bits() ^= uint64_t{1} << site.random.below(site.width()); }

// libFuzzer mostly mutates the input that has just run, so that run's comparisons tell how far off its elements are.
// These steps undo an addition, an exclusive or, and, a bit at a time from the low end, a multiplication.
void close_a_gap(const PatchSite& site) {
  const TracedComparison comparison = site.random.pick(site.comparisons.latest());
  const uint64_t gap = comparison.left - comparison.right;
  const uint64_t differing = comparison.left ^ comparison.right;
  const uint64_t lowest_differing = differing & -differing;
  const uint64_t bits = site.bits();
  site.bits() =
      site.random.pick({bits + gap, bits - gap, bits ^ differing, bits ^ lowest_differing, bits ^ lowest_differing});
}

using PatchMutation = void (*)(const PatchSite&);

constexpr Weighted<PatchMutation> kPatchMutations[] = {
    {1, set_to_edge},           // overflow, rounding and special values
    {1, set_to_compared},       // an equality with a value that is computed at run time
    {1, set_beside_compared},   // either side of such a threshold
    {1, step_by_power_of_two},  // climbs toward a larger error
    {1, remove_patch},          // keeps inputs short
    {1, set_beside_constant},   // either side of a threshold in the code
    {2, flip_bit},              // whatever the others do not think of
    {4, close_a_gap},           // stays last, to be left out if the latest case compared no data
};

PatchMutation draw_patch_mutation(const Comparisons& comparisons, Random& random) {
  const std::span<const Weighted<PatchMutation>> all = kPatchMutations;
  const bool has_gaps = !comparisons.latest().empty();
  return pick_weighted(has_gaps ? all : all.first(all.size() - 1), random);
}

// Often that of another patch, since elements at one position of different inputs meet in an elementwise kernel.
uint32_t draw_patch_position(const std::vector<Patch>& patches, Random& random) {
  const uint32_t unrelated = random.one_in(2) ? 0 : static_cast<uint32_t>(random.next());
  const bool is_unrelated = patches.empty() || random.one_in(kUnrelatedPositionOneIn);
  if (is_unrelated) return unrelated;
  const Patch other = random.pick(patches);
  return other.position + random.pick(kStepsFromPatch);
}

void add_patch(std::vector<Patch>& patches, int64_t input_count, Random& random) {
  const uint32_t position = draw_patch_position(patches, random);
  const uint64_t bits = random.next();
  const auto input = static_cast<uint32_t>(random.below(input_count));
  patches.push_back({.bits = bits, .position = position, .input = input});
}

// A later patch overwrites an earlier one, so the one that is to change must go last.
void move_one_to_the_end(std::vector<Patch>& patches, Random& random) {
  const bool keeps_the_last = random.one_in(2);
  if (keeps_the_last) return;
  const auto chosen = patches.begin() + random.below(std::ssize(patches));
  std::rotate(chosen, chosen + 1, patches.end());
}

}  // namespace

void mutate_patches(std::vector<Patch>& patches, std::span<const DType> input_types,
                    std::span<const PtxConstant> constants, const Comparisons& comparisons, Random& random) {
  const bool adds_one = patches.empty() || random.one_in(kNewPatchOneIn);
  if (adds_one) add_patch(patches, std::ssize(input_types), random);
  move_one_to_the_end(patches, random);
  const DType type = input_types[patches.back().input % input_types.size()];
  const PatchMutation mutation = draw_patch_mutation(comparisons, random);
  mutation({.patches = patches, .type = type, .constants = constants, .comparisons = comparisons, .random = random});
}

}  // namespace warpcheck
