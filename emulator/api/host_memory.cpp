#include "emulator/api/host_memory.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "emulator/checks/observers.hpp"

namespace warpcheck::emulator {
namespace {

using HostWord = uint32_t;

// Each launch searches a region that is not wholly written. After this many bytes, all of it counts as written.
constexpr uint64_t kSearchBudget = uint64_t{256} << 20;

// Kept with a region that has been searched.
struct HostWatch {
  uint64_t searched_bytes = 0;
  bool is_with_device = false;  // a kernel has run since the host last waited
};

// Words, from `start` up to `end`.
struct WordRun {
  uint64_t start;
  uint64_t end;
};

// A NaN as a float, in both of its halves, and with its neighbour as a double. No two in a row are equal.
HostWord unwritten_word(uint64_t index) {
  constexpr HostWord kFirst = 0x7ff57f91;
  constexpr uint64_t kPeriod = 64;
  return kFirst + index % kPeriod;
}

bool holds_pattern(const Region& region, uint64_t index) {
  HostWord word = 0;
  std::memcpy(&word, region.data + index * sizeof(word), sizeof(word));
  return word == unwritten_word(index);
}

// The part of a run of the pattern that the host has surely not written.
WordRun surely_unwritten(const WordRun& run, uint64_t word_count, Reads reads) {
  const uint64_t length = run.end - run.start;
  const WordRun none{run.start, run.start};
  if (reads == Reads::WholeWords) {
    // One word in millions of random ones may match, but hardly the first or the last.
    const bool is_at_an_end = run.start == 0 || run.end == word_count;
    return length > 1 || is_at_an_end ? run : none;
  }
  // One byte matches often, so the words at the run's ends may hold a written byte beside padding or unused room.
  constexpr uint64_t kLeastWords = 8;
  return length >= kLeastWords ? WordRun{run.start + 1, run.end - 1} : none;
}

// Bytes in any other state keep it.
void turn_defined(Region& region, uint64_t start, uint64_t end, Shadow state) {
  while (start < end && region.undefined_bytes != 0) {
    const ShadowRun run = region.run_at(start, end);
    if (run.state == state) region.mark(start, run.bytes, kDefined);
    start += run.bytes;
  }
}

bool has_narrow_loads(const Program& kernel) {
  return std::ranges::any_of(kernel.code, [](const Instruction& instruction) {
    return instruction.output_count != 0 && instruction.width != 0 && instruction.width < sizeof(HostWord);
  });
}

}  // namespace

void fill_as_unwritten(Region& region) {
  if (region.pages != nullptr) return;  // the pattern would touch all of it
  const uint64_t word_count = region.size / sizeof(HostWord);
  for (uint64_t index = 0; index < word_count; ++index) {
    const HostWord word = unwritten_word(index);
    std::memcpy(region.data + index * sizeof(word), &word, sizeof(word));
  }
  region.mark(0, word_count * sizeof(HostWord), kNeverWritten);
}

void note_host_writes(Region& region, Reads reads) {
  if (region.undefined_bytes == 0 || !is_host_address(region.address) || region.pages != nullptr) return;
  HostWatch& watch = region.attached.get<HostWatch>();
  if (watch.searched_bytes >= kSearchBudget) return region.mark(0, region.size, kDefined);
  watch.searched_bytes += region.size;

  const uint64_t word_count = region.size / sizeof(HostWord);
  uint64_t written_from = 0;
  for (uint64_t index = 0; index < word_count; ++index) {
    const uint64_t start = index;
    while (index < word_count && holds_pattern(region, index)) ++index;
    const WordRun unwritten = surely_unwritten({start, index}, word_count, reads);
    if (unwritten.start == unwritten.end) continue;
    turn_defined(region, written_from, unwritten.start * sizeof(HostWord), kNeverWritten);
    written_from = unwritten.end * sizeof(HostWord);
  }
  turn_defined(region, written_from, region.size, kNeverWritten);
}

void note_host_writes(const Heap& heap, const Program& kernel) {
  if (!heap.has_host_spans()) return;
  const std::vector<Region*> regions = heap.host_visible();
  if (regions.empty()) return;
  const Reads reads = has_narrow_loads(kernel) ? Reads::AnyWidth : Reads::WholeWords;
  for (Region* region : regions) {
    note_host_writes(*region, reads);
    region->attached.get<HostWatch>().is_with_device = true;
  }
}

void hand_to_host(Device& device, bool is_result) {
  if (!device.heap.has_host_spans()) return;
  for (Region* region : device.heap.host_visible()) {
    const bool was_with_device = std::exchange(region->attached.get<HostWatch>().is_with_device, false);
    if (!was_with_device || region->undefined_bytes == 0) continue;
    if (is_result)
      notify(HostCopying{.device = device, .to = {nullptr, 0}, .from = {region, 0}, .bytes = region->size});
    // The host may overwrite these, even with the values that they hold.
    turn_defined(*region, 0, region->size, kHoldsUndefined);
    turn_defined(*region, 0, region->size, kMayBePadding);
  }
}

}  // namespace warpcheck::emulator
