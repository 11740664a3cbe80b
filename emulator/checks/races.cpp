#include "emulator/checks/races.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "emulator/machine/diagnostic.hpp"

namespace warpcheck::emulator {
namespace {

constexpr int kThreadBits = 10;
constexpr uint32_t kThreadMask = (1U << kThreadBits) - 1;
constexpr size_t kMaxDeferredReads = 2048;
constexpr uint32_t kWidestCell = 8;

uint32_t tick(Device& device) {
  // At the end of the clock, which takes a launch of 2^31 accesses, everything counts as ordered.
  return device.time == UINT32_MAX ? device.time : ++device.time;
}

bool is_tracked(const Warp& warp, const Region& region) {
  return region.role != Role::Input && (region.space == Space::Global || region.space == Space::Shared) &&
         warp.launch->device.settings.checks && warp.launch->device.time != UINT32_MAX;
}

Stamp stamp_of(Warp& warp, const Instruction& instruction, const Region& region) {
  Order order = instruction.order;
  if (order == Order::Volatile) order = region.space == Space::Shared ? Order::Plain : Order::Strong;
  return {tick(warp.launch->device), warp.block->turn << kThreadBits | warp.thread(0),
          warp.launch->program.pc_of(instruction), static_cast<uint32_t>(order), 0};
}

template <class Cell>
void refine(std::vector<Cell>& cells, uint32_t by, uint64_t count) {
  if (cells.empty()) return;
  std::vector<Cell> finer(count);
  for (uint64_t i = 0; i < count && (i >> by) < cells.size(); ++i) finer[i] = cells[i >> by];
  cells = std::move(finer);
}

// Cells are as wide as the narrowest access so far. Stamps from earlier launches are harmless, so they stay.
void fit_cells(const Launch& launch, Region& region, const Access& access) {
  RaceHistory& history = region.races;
  const auto shift = static_cast<uint32_t>(std::countr_zero(access.bytes | kWidestCell | region.address));
  if (history.epoch != launch.device.epoch) {
    history.writes.clear();
    history.reads.clear();
    history.epoch = launch.device.epoch;
    history.shift = shift;
    history.last_write_time = 0;
  }
  const uint64_t count = (region.size >> std::min(shift, history.shift)) + 1;
  if (shift < history.shift) {
    refine(history.writes, history.shift - shift, count);
    refine(history.reads, history.shift - shift, count);
    history.shift = shift;
  }
  if (history.writes.size() < count) history.writes.resize(count);
  if (!history.reads.empty() && history.reads.size() < count) history.reads.resize(count);
}

// Answers, for one access by one warp, whether earlier stamps are ordered before it.
class Viewpoint {
 public:
  Viewpoint(const Warp& warp, const Region& region)
      : warp_(warp),
        horizon_(region.space == Space::Shared ? warp.block->synced : warp.launch->start_time),
        first_thread_(warp.block->turn << kThreadBits | warp.thread(0)) {}

  bool sees(const Stamp& stamp, int lane) const {
    return stamp.time <= horizon_ || stamp.thread == first_thread_ + lane || sees_other_thread(stamp, lane);
  }
  uint32_t horizon() const { return horizon_; }

 private:
  bool sees_other_thread(const Stamp& stamp, int lane) const {
    const uint32_t apart = stamp.thread ^ first_thread_;
    const bool same_block = apart <= kThreadMask;
    if (same_block && stamp.time <= warp_.block->synced) return true;
    if (apart < kLanes && stamp.time <= std::max(warp_.synced, warp_.lane_synced[lane][apart])) return true;
    if (stamp.time > warp_.acquired) return false;
    const Launch::BlockRecord& other = warp_.launch->started[stamp.thread >> kThreadBits];
    return stamp.time <= (same_block ? other.released_to_block : other.released_to_device);
  }

  const Warp& warp_;
  uint32_t horizon_;
  uint32_t first_thread_;
};

// A plain read ahead of a compare-and-swap, a min or a max is the usual way to start such an update.
bool orders_conflict(Order read, Order write) {
  return write == Order::Plain || (read == Order::Plain && write == Order::Accumulate);
}

[[noreturn, gnu::cold]] void report(const Warp& warp, const Instruction& instruction, const Access& access, int lane,
                                    const char* verb, const Stamp& earlier, const char* earlier_verb) {
  const Launch& launch = *warp.launch;
  const uint32_t turn = earlier.thread >> kThreadBits;
  const ThreadId other{launch.started[turn].index, earlier.thread & kThreadMask};
  const char* missing = "Nothing orders two blocks of one launch";
  if (turn == warp.block->turn) {
    missing = other.thread / kLanes == warp.index ? "No __syncwarp() lies between them"
                                                  : "No __syncthreads() lies between them";
  }
  // Either access may come first, so the finding is placed at the write, or at the later line of two writes.
  const ptx::SourceLine here = user_instruction(warp, instruction, lane).source;
  const ptx::SourceLine there = launch.program.code[earlier.pc].source;
  const bool place_here = there.in_library || *earlier_verb == 'r' || (*verb == 'w' && here.line >= there.line);
  throw Stopped{fault_at(
      launch.program, place_here ? here : there, FaultKind::Race,
      fmt::format("A race on {}: {} {} it at {}, and {} {} it at {}. {}.\nIn {}.",
                  access.region->describe(access.offsets[lane]), describe_thread(other, launch.grid, launch.block),
                  earlier_verb, describe_line(launch.program, there),
                  describe_thread({warp.block->index, warp.thread(lane)}, launch.grid, launch.block), verb,
                  describe_line(launch.program, here), missing, launch.program.name))};
}

// Keeps the latest reader, and one other thread that read since the horizon.
void record_read(RaceHistory& history, const Access& access, Stamp stamp, uint32_t horizon) {
  if (history.reads.empty()) history.reads.resize(history.writes.size());
  const uint32_t first_thread = stamp.thread;
  const uint32_t span = access.bytes >> history.shift;
  // Of lanes that all read one place, the first and the last are all that would remain.
  const Mask lanes = access.is_uniform ? std::bit_floor(access.mask) | (access.mask & -access.mask) : access.mask;
  for (const int lane : Lanes{lanes}) {
    stamp.thread = first_thread + lane;
    RaceHistory::Readers* cell = &history.reads[access.offsets[lane] >> history.shift];
    for (uint32_t i = 0; i < span; ++i, ++cell) {
      const Stamp& latest = cell->latest;
      // A reader from another warp is the harder one to order, so a neighbouring lane does not displace it.
      if (latest.time > horizon && latest.thread != stamp.thread &&
          (cell->other.time <= horizon || (latest.thread ^ stamp.thread) >= kLanes)) {
        cell->other = latest;
      }
      cell->latest = stamp;
    }
  }
}

void record_deferred_reads(const Launch& launch, Region& region, uint32_t horizon) {
  for (const RaceHistory::DeferredRead& read : region.races.deferred) {
    fit_cells(launch, region, read.access);
    record_read(region.races, read.access, read.stamp, horizon);
  }
  region.races.deferred.clear();
}

}  // namespace

void check_read(Warp& warp, const Instruction& instruction, const Access& access) {
  Region& region = *access.region;
  if (!is_tracked(warp, region)) return;
  RaceHistory& history = region.races;
  const Viewpoint view(warp, region);
  const Stamp stamp = stamp_of(warp, instruction, region);
  if (region.space == Space::Shared && history.last_write_time <= view.horizon()) {
    history.deferred.push_back({access, stamp});
    if (history.deferred.size() == kMaxDeferredReads) record_deferred_reads(*warp.launch, region, view.horizon());
    return;
  }
  fit_cells(*warp.launch, region, access);
  if (history.last_write_time > view.horizon()) {
    const uint32_t span = access.bytes >> history.shift;
    for (const int lane : Lanes{access.mask}) {
      const Stamp* write = &history.writes[access.offsets[lane] >> history.shift];
      for (uint32_t i = 0; i < span; ++i, ++write) {
        if (!view.sees(*write, lane) && write->repeated == 0 &&
            orders_conflict(Order(stamp.order), Order(write->order))) {
          report(warp, instruction, access, lane, "read", *write, "wrote");
        }
      }
    }
  }
  record_read(history, access, stamp, view.horizon());
}

void check_write(Warp& warp, const Instruction& instruction, const Access& access, const uint8_t* values) {
  Region& region = *access.region;
  if (!is_tracked(warp, region)) return;
  RaceHistory& history = region.races;
  const Viewpoint view(warp, region);
  record_deferred_reads(*warp.launch, region, view.horizon());
  fit_cells(*warp.launch, region, access);
  Stamp stamp = stamp_of(warp, instruction, region);
  history.last_write_time = stamp.time;
  const auto order = Order(stamp.order);
  const uint32_t first_thread = stamp.thread;
  const uint32_t shift = history.shift;
  const bool was_read = !history.reads.empty();

  // Whether the lane stores what the cell's last writer stored, who may be a lane of this same instruction.
  const auto repeats = [&](const Stamp& write, int lane, uint32_t skip) {
    if (values == nullptr) return false;
    const uint8_t* before = write.time == stamp.time ? values + size_t{write.thread % kLanes} * access.bytes
                                                     : region.data + access.offsets[lane];
    return std::memcmp(before + skip, values + size_t{access.bytes} * lane + skip, size_t{1} << shift) == 0;
  };

  for (const int lane : Lanes{access.mask}) {
    stamp.thread = first_thread + lane;
    for (uint32_t skip = 0; skip < access.bytes; skip += 1U << shift) {
      const size_t cell = (access.offsets[lane] + skip) >> shift;
      Stamp& write = history.writes[cell];
      if (!view.sees(write, lane) && (order == Order::Plain || Order(write.order) == Order::Plain)) {
        if (!repeats(write, lane, skip)) report(warp, instruction, access, lane, "wrote", write, "wrote");
        write.repeated = 1;
        continue;
      }
      if (was_read) {
        for (const Stamp* read : {&history.reads[cell].latest, &history.reads[cell].other}) {
          if (!view.sees(*read, lane) && orders_conflict(Order(read->order), order)) {
            if (write.repeated != 0 && repeats(write, lane, skip)) continue;
            report(warp, instruction, access, lane, "wrote", *read, "read");
          }
        }
      }
      if (write.repeated == 0 || write.time <= view.horizon() || !repeats(write, lane, skip)) write = stamp;
    }
  }
}

void note_launch(Launch& launch) {
  Device& device = launch.device;
  if (device.time > UINT32_MAX / 2) {
    device.time = 1;
    ++device.epoch;
  }
  launch.start_time = device.time;
}

void note_block_sync(Device& device, Block& block) {
  block.synced = device.time;
  uint32_t acquired = 0;
  for (const Warp& warp : block.warps) acquired = std::max(acquired, warp.acquired);
  for (Warp& warp : block.warps) warp.acquired = acquired;
  for (Region& region : block.shared) region.races.deferred.clear();
}

void note_warp_sync(Warp& warp, Mask members) {
  const uint32_t now = warp.launch->device.time;
  if ((warp.alive & ~members) == 0) {
    warp.synced = now;
    return;
  }
  // Order is transitive, so the members pool what each knew of the other lanes.
  std::array<uint32_t, kLanes> known{};
  for (int other = 0; other < kLanes; ++other) known[other] = has_lane(members, other) ? now : 0;
  for (const int lane : Lanes{members}) {
    for (int other = 0; other < kLanes; ++other) known[other] = std::max(known[other], warp.lane_synced[lane][other]);
  }
  for (const int lane : Lanes{members}) warp.lane_synced[lane] = known;
  warp.partly_synced = now;
}

void note_release(Warp& warp, Scope scope) {
  Launch::BlockRecord& record = warp.launch->started[warp.block->turn];
  if (scope != Scope::None) record.released_to_block = warp.launch->device.time;
  if (scope == Scope::Device) record.released_to_device = warp.launch->device.time;
}

void note_acquire(Warp& warp) { warp.acquired = warp.launch->device.time; }

}  // namespace warpcheck::emulator
