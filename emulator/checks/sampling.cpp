#include "emulator/checks/sampling.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "emulator/device/diagnostic.hpp"

namespace warpcheck::emulator {
namespace {

// Attached to the device.
struct SamplingHistory {
  uint64_t launches = 0;
  uint64_t first_serial = 0;             // of this run's allocations
  std::set<const Region*> made_unknown;  // in this run
  bool has_unknowns = false;             // in any run
  bool is_spoiled = false;
};

// Attached to a region that is not paged.
struct WrittenBytes {
  // A share is what an atomic adds to a total.
  enum How : uint8_t { kNot, kSurely, kShare, kUnsurely };

  uint64_t launch = 0;
  std::vector<uint8_t> how;
};

// Such as a table, or a workspace that the launcher keeps between calls.
bool is_from_earlier_run(const SamplingHistory& history, const Region& allocation) {
  return allocation.is_variable || allocation.serial < history.first_serial;
}

void note_unknown(Device& device, const Region& allocation) {
  SamplingHistory& history = device.attached.get<SamplingHistory>();
  history.has_unknowns = true;
  history.made_unknown.insert(&allocation);
}

[[noreturn]] void stop_at_unknown() {
  throw Stopped{{.kind = FaultKind::OverRation, .message = "", .symptom = kNeedsUnknownValues}};
}

// Unknown bytes that an earlier run left would spoil every later case too.
void require_from_this_run(Device& device, const Region& allocation) {
  SamplingHistory& history = device.attached.get<SamplingHistory>();
  if (history.made_unknown.contains(&allocation)) return;
  history.is_spoiled = true;
  stop_at_unknown();
}

bool holds_unknown(const Region& region, uint64_t offset, uint64_t bytes) {
  for (const uint64_t end = offset + bytes; offset < end;) {
    const ShadowRun run = region.run_at(offset, end);
    if (run.state == kUnknown) return true;
    offset += run.bytes;
  }
  return false;
}

bool reads_unknown(const Access& access) {
  if (access.region->undefined_bytes == 0) return false;
  for (const int lane : Lanes{access.mask}) {
    if (std::memchr(&access.region->shadow[access.offsets[lane]], kUnknown, access.bytes) != nullptr) return true;
  }
  return false;
}

// Calls `visit(offset, bytes)` for each row of lanes that lie side by side.
template <class Visit>
void for_each_span(const Access& access, Visit visit) {
  if (access.is_contiguous()) return visit(access.offsets[0], access.bytes * kLanes);
  uint32_t start = access.offsets[first_lane(access.mask)];
  uint32_t end = start;
  for (const int lane : Lanes{access.mask}) {
    if (access.offsets[lane] != end) {
      visit(start, end - start);
      start = access.offsets[lane];
    }
    end = access.offsets[lane] + access.bytes;
  }
  visit(start, end - start);
}

bool is_writable(const Region& region) { return region.role != Role::Input && region.space < Space::Param; }

// Marks each run of the part's bytes for which `is_lost(how it was written)` holds.
template <class IsLost>
void mark_unknown(Region& part, const std::vector<uint8_t>& how, IsLost is_lost) {
  for (auto first = std::ranges::find_if(how, is_lost); first != how.end();) {
    const auto past = std::find_if_not(first, how.end(), is_lost);
    part.mark(first - how.begin(), past - first, kUnknown);
    first = std::find_if(past, how.end(), is_lost);
  }
}

}  // namespace

Sample::Sample(Launch& launch) : launch_(launch), number_(++launch.device.attached.get<SamplingHistory>().launches) {
  current = this;
}

bool Sample::is_needed(const Launch& launch) {
  const Sampling& sampling = launch.device.settings.sampling;
  if (sampling.budget != UINT64_MAX && launch.grid.count() > sampling.least_blocks) return true;
  const SamplingHistory* const history = launch.device.attached.find<SamplingHistory>();
  const Settings& settings = launch.device.settings;
  return settings.forgets_pages || settings.skips_turns || (history != nullptr && history->has_unknowns);
}

void Sample::begin_turn() {
  ++turns_;
  is_following_ = false;
  is_blind_ = false;
  stores_.clear();
  storing_loops_.clear();
  has_written_ = false;
  latest_read_ = nullptr;
  Device& device = launch_.device;
  constexpr uint64_t kMostBytesKept = 1 << 20;  // few enough to stay in the processor's cache
  if (!device.settings.forgets_pages) return;
  if (device.settings.page_budget - device.heap.page_budget.bytes_left < kMostBytesKept) return;
  for (auto& [allocation, use] : uses_) {
    if (allocation->pages == nullptr) continue;
    allocation->pages->forget();
    use.written_parts.clear();
    note_unknown(device, *allocation);
  }
}

void Sample::note_abandoned() {
  has_lost_writes_ |= has_written_ || cooperates_;
  has_last_block_written_ = true;  // for all that is known
}

bool Sample::signals_to_others(const Instruction& instruction) {
  const auto [answer, is_new] = signals_.emplace(instruction.pc, false);
  if (is_new) answer->second = sampling::is_signal(launch_.program, instruction);
  return answer->second;
}

void Sample::note_read_of(Region& region) {
  if (latest_read_ == &region.allocation()) return;
  latest_read_ = &region.allocation();
  uses_[&region.allocation()].is_read = true;
}

const SteadyLoop* Sample::steady_loop(const Instruction& branch) {
  const auto [loop, is_new] = loops_.try_emplace(branch.pc);
  if (is_new) loop->second = study_steady_loop(launch_.program, branch);
  return loop->second ? &*loop->second : nullptr;
}

// A loop that updates a tensor in place reads only what its earlier turns have left alone.
bool Sample::may_miss_skipped_store(const Region& region, const Instruction& read) const {
  if (storing_loops_.empty()) return false;
  const SteadyLoop& loop = **storing_loops_.begin();
  const bool is_in_that_loop = storing_loops_.size() == 1 && read.pc >= loop.first && read.pc <= loop.last;
  return region.role != Role::InputOutput || !is_in_that_loop;
}

void Sample::note_read(Warp& warp, const Instruction& instruction, const Access& access) {
  Region& region = *access.region;
  if (is_blind_ && is_writable(region)) note_unknown_read(warp, instruction, access.mask);
  if (region.space != Space::Global) return;
  note_read_of(region);
  if (region.role == Role::Input) return;
  cooperates_ |= instruction.order != Order::Plain;
  const bool is_unknown = reads_unknown(access);
  if (is_unknown) require_from_this_run(launch_.device, region.allocation());
  if (is_unknown || may_miss_skipped_store(region, instruction)) note_unknown_read(warp, instruction, access.mask);
  if (cooperates_ && (is_following_ || has_skipped_stores_)) throw BlockAbandoned{};
}

void Sample::mark_written(const Warp& warp, Region& region, uint32_t offset, uint32_t bytes, bool is_share) {
  constexpr size_t kMostStoresKept = 1 << 20;
  has_written_ |= !is_blind_;
  has_last_block_written_ |= warp.block->index + 1 == launch_.grid.count();
  WrittenBytes& written = region.attached.get<WrittenBytes>();
  if (written.launch != number_) {
    written.launch = number_;
    written.how.assign(region.size, WrittenBytes::kNot);
    Use& use = uses_[&region.allocation()];
    use.is_written = true;
    use.written_parts.push_back(&region);
  }
  const std::span<uint8_t> marks = std::span(written.how).subspan(offset, bytes);
  if (is_blind_ || (is_share && holds_unknown(region, offset, bytes))) {
    std::ranges::fill(marks, WrittenBytes::kUnsurely);
  } else if (is_share) {
    for (uint8_t& mark : marks) mark = std::max<uint8_t>(mark, WrittenBytes::kShare);
  } else {
    std::ranges::fill(marks, WrittenBytes::kSurely);
  }
  if (!launch_.device.settings.skips_turns) return;
  if (stores_.size() == kMostStoresKept) stop_over_ration();
  stores_.push_back({&warp, marks});
}

// A turn that was left out may have stored there again. Only a barrier lets it do that to another warp's store.
void Sample::lose_earlier_stores(const Warp& skipper) {
  const bool has_barrier = std::ranges::count(launch_.program.code, Flow::Barrier, &Instruction::flow) != 0;
  std::erase_if(stores_, [&](const StoreMarks& store) {
    const bool is_lost = has_barrier || store.warp == &skipper;
    if (is_lost) std::ranges::fill(store.marks, WrittenBytes::kUnsurely);
    return is_lost;
  });
}

void Sample::note_write(const Warp& warp, const Instruction& instruction, const Access& access) {
  Region& region = *access.region;
  if (region.space != Space::Global) return;
  const bool is_plain = instruction.order == Order::Plain;
  if (!is_plain && signals_to_others(instruction)) {
    cooperates_ = true;
    const bool is_unknown = reads_unknown(access);
    if (is_unknown) require_from_this_run(launch_.device, region.allocation());
    if (is_unknown || is_following_ || has_skipped_stores_) throw BlockAbandoned{};
  }
  for_each_span(access, [&](uint32_t offset, uint32_t bytes) { mark_written(warp, region, offset, bytes, !is_plain); });
}

void Sample::note_async(const AsyncAccessing& event) {
  const auto& [operation, region, offset, bytes, intent, leaves_unchanged] = event;
  if (region.space != Space::Global) return;
  if (intent != Intent::Read) return mark_written(operation.warp, region, offset, bytes, intent == Intent::Update);
  note_read_of(region);
  const bool is_unknown = holds_unknown(region, offset, bytes);
  if (is_unknown) require_from_this_run(launch_.device, region.allocation());
  const bool may_miss_store = is_writable(region) && may_miss_skipped_store(region, operation.instruction);
  if (is_unknown || may_miss_store) note_unknown_read(operation.warp, operation.instruction, operation.lanes);
}

// Those whose addresses are among the kernel's parameters and constants. If its blocks have touched any other, it
// follows pointers that are in memory, and may reach them all.
std::vector<Region*> Sample::reachable_allocations() const {
  const Heap& heap = launch_.device.heap;
  std::set<Region*> named;
  const auto add = [&](uint64_t address) {
    Region* const allocation = heap.find(address);
    if (allocation != nullptr && !allocation->is_freed) named.insert(allocation);
  };
  for (const Constant& constant : launch_.program.constants) add(constant.bits);
  for (const Instruction& instruction : launch_.program.code) add(instruction.offset);
  for (uint64_t at = 0; at + sizeof(uint64_t) <= launch_.parameters.size; at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, launch_.parameters.data + at, sizeof(word));
    add(word);
  }
  const bool is_direct = std::ranges::all_of(uses_, [&](const auto& use) { return named.contains(use.first); });
  if (!is_direct || uses_.empty()) return heap.live_regions();
  return {named.begin(), named.end()};
}

// Makes unknown all of it that no block wrote.
void Sample::forget_unwritten(Region& allocation) const {
  const auto forget_in = [&](Region& part) {
    const WrittenBytes* const written = part.attached.find<WrittenBytes>();
    if (written == nullptr || written->launch != number_ || has_lost_writes_) return part.mark(0, part.size, kUnknown);
    mark_unknown(part, written->how, [](uint8_t how) { return how != WrittenBytes::kSurely; });
  };
  if (allocation.pages == nullptr) return forget_in(allocation);
  allocation.pages->mark_untouched(kUnknown);
  for (auto& [address, page] : allocation.pages->touched()) forget_in(page);
}

void Sample::finish(bool has_run_all_blocks) {
  Device& device = launch_.device;
  if (device.settings.launches != nullptr)
    device.settings.launches->back().is_last_block_idle = !has_last_block_written_;
  bool is_seen_by_host = false;
  const auto note = [&](const Region& allocation) {
    note_unknown(device, allocation);
    is_seen_by_host |= is_host_address(allocation.address);
  };
  if (has_run_all_blocks && !has_skipped_stores_) {
    for (const auto& [allocation, use] : uses_) {
      for (Region* const part : use.written_parts) {
        const std::vector<uint8_t>& how = part->attached.get<WrittenBytes>().how;
        if (std::memchr(how.data(), WrittenBytes::kUnsurely, how.size()) == nullptr) continue;
        mark_unknown(*part, how, [](uint8_t byte) { return byte == WrittenBytes::kUnsurely; });
        note(*allocation);
      }
    }
  } else {
    const SamplingHistory& history = device.attached.get<SamplingHistory>();
    for (Region* const allocation : reachable_allocations()) {
      const Use use = uses_.contains(allocation) ? uses_.at(allocation) : Use{};
      // A launch that is only recorded leaves what lasts as it was, and so does one that only looks things up in it.
      const bool is_left_alone = launch_.started_blocks == 0 || (use.is_read && !use.is_written);
      if (!is_writable(*allocation) || (is_left_alone && is_from_earlier_run(history, *allocation))) continue;
      forget_unwritten(*allocation);
      note(*allocation);
    }
  }
  if (is_seen_by_host) stop_at_unknown();
}

void SampleWatch::on(const CaseStarted& event) {
  Device& device = event.device;
  device.heap.page_budget = {.bytes_left = device.settings.page_budget,
                             .ignores_races = !device.settings.checks_races_in_pages,
                             .will_forget = device.settings.forgets_pages};
  SamplingHistory& history = device.attached.get<SamplingHistory>();
  history.first_serial = device.heap.next_serial();
  history.made_unknown.clear();
}

void SampleWatch::on(const HostCopying& event) {
  const auto& [device, to, from, bytes] = event;
  if (from.region == nullptr || from.region->undefined_bytes == 0) return;
  if (!to.is_on_device()) return sampling::require_known(device, *from.region, from.offset, bytes);
  if (!holds_unknown(*from.region, from.offset, bytes)) return;
  require_from_this_run(device, *from.region);
  note_unknown(device, *to.region);
}

void sampling::require_known(Device& device, const Region& region, uint64_t offset, uint64_t bytes) {
  if (!device.attached.get<SamplingHistory>().has_unknowns || !holds_unknown(region, offset, bytes)) return;
  require_from_this_run(device, region);
  stop_at_unknown();
}

bool sampling::is_spoiled(const Device& device) {
  const SamplingHistory* const history = device.attached.find<SamplingHistory>();
  return history != nullptr && history->is_spoiled;
}

}  // namespace warpcheck::emulator
