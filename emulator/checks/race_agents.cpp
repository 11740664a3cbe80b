#include "emulator/checks/race_agents.hpp"

#include "emulator/checks/race_cells.hpp"
#include "emulator/checks/race_cluster.hpp"
#include "emulator/checks/race_report.hpp"
#include "emulator/checks/races.hpp"
#include "emulator/device/diagnostic.hpp"

namespace warpcheck::emulator {
namespace races {
namespace {

constexpr uint32_t kWarpsInGroup = 4;

AgentRow& agents_of(const AsyncOperation& operation, Intent intent) {
  const AsyncKind kind = operation.kind;
  // A cp.async belongs to a group, whether or not an mbarrier comes to track it.
  const bool is_in_group = operation.barrier.region == nullptr || kind == AsyncKind::Copy;
  const MeetingPlace barrier = is_in_group ? nullptr : operation.barrier.bytes();
  const bool only_reads = is_in_group && kind == AsyncKind::Bulk && intent == Intent::Read;

  std::vector<AgentRow>& rows = clocks_of(operation.warp).agents;
  for (AgentRow& row : rows) {
    if (row.kind == kind && row.barrier == barrier && row.only_reads == only_reads) return row;
  }
  std::vector<AgentOrigin>& origins = clocks_of(*operation.warp.launch).agent_rows;
  const auto first_agent = static_cast<uint32_t>(origins.size() * kLanes);
  origins.push_back({first_thread_of(operation.warp), kind});
  return rows.emplace_back(AgentRow{kind, only_reads, barrier, first_agent});
}

// For each lane, the time at which it committed the latest group that the wait covers.
LaneTimes times_covered_by(const AsyncGroupsAwaited& wait, const std::vector<CommittedGroup>& groups) {
  LaneTimes covered{};
  LaneTimes later_groups{};
  Mask searching = wait.lanes;
  for (auto group = groups.rbegin(); group != groups.rend() && searching != 0; ++group) {
    if (group->kind != wait.kind) continue;
    const Mask members = group->lanes & searching;
    for (int lane = 0; lane < kLanes; ++lane) later_groups[lane] += has_lane(members, lane) ? 1 : 0;
    const Mask found = members & lanes_where([&](int lane) { return later_groups[lane] > wait.left_pending; });
    for (int lane = 0; lane < kLanes; ++lane) covered[lane] = has_lane(found, lane) ? group->time : covered[lane];
    searching &= ~found;
  }
  return covered;
}

// A wgmma is one operation of four warps, so a wait in one of them covers the same groups of all.
void await_warpgroup(const AsyncGroupsAwaited& wait) {
  const size_t committed = clocks_of(wait.warp).wgmma_groups.size();
  if (committed <= wait.left_pending) return;
  const size_t latest_covered = committed - wait.left_pending - 1;
  Block& block = *wait.warp.block;
  const uint32_t first_warp = wait.warp.index - wait.warp.index % kWarpsInGroup;
  TimeMap covered;
  for (uint32_t index = first_warp; index < std::min(first_warp + kWarpsInGroup, block.warp_count); ++index) {
    const WarpClocks& member = clocks_of(block.warps[index]);
    const auto row = std::ranges::find(member.agents, AsyncKind::Wgmma, &AgentRow::kind);
    if (row == member.agents.end() || latest_covered >= member.wgmma_groups.size()) continue;
    covered.raise(row->first_agent, TimeMap::kWarpLevel, member.wgmma_groups[latest_covered]);
  }
  clocks_to_change(wait.warp).outlooks.update(wait.lanes,
                                              [&](Outlook& outlook, Mask) { outlook.known.agents.join(covered); });
}

// Whether the first warp of a warpgroup has found all that this warp's share of the same read would: the block's last
// barrier came after every write, and they know of the same proxy fences.
bool is_checked_by_first_warp(const AsyncOperation& operation, const RaceHistory& history) {
  Warp& warp = operation.warp;
  if (!operation.repeats_read || history.last_write_time > history.horizon) return false;
  Warp& first = warp.block->warps[warp.index - warp.index % kWarpsInGroup];
  const bool has_first_read = first.committed_products > warp.committed_products;
  return has_first_read && clocks_of(warp).outlooks[0].known.proxied == clocks_of(first).outlooks[0].known.proxied;
}

// Checks and stamps ranges of bytes, for an operation that moves whole tiles. Its races are faults at once, since
// nothing follows an undefined value through it.
class RangeCheck {
 public:
  // `grain` divides the offset and the length of every range.
  RangeCheck(const AsyncOperation& operation, Region& region, Intent intent, uint32_t first_offset, uint32_t grain)
      : operation_(operation),
        region_(region),
        intent_(intent),
        launch_(*operation.warp.launch),
        history_(region.races),
        view_(operation.warp, region),
        lane_(first_lane(operation.lanes)) {
    if (intent != Intent::Read && !history_.deferred.empty()) record_deferred_reads(view_, region);
    const StampedLanes by{next_agent_stamp(operation, region, intent), kLaneBit[lane_]};
    stamp_ = by.of(lane_);
    if (is_of_other_block(view_.warp(), region)) check_visit(view_.warp(), {by, &region, first_offset});
    cell_count_ = fit_cells(launch_, region, grain);
    settled_ = settled_time();
  }

  void add(uint32_t offset, uint32_t bytes, const AsyncAccessing::LeavesUnchanged& leaves_unchanged = {}) {
    const bool writes = intent_ != Intent::Read;
    if (writes) history_.writes.grow(cell_count_);
    const size_t first = offset >> history_.shift;
    const size_t end = first + (bytes >> history_.shift);
    if (history_.last_write_time > settled_) check_earlier_writes(first, end, leaves_unchanged);
    if (operation_.repeats_read || operation_.fetches_map) return;
    if (!writes) return record_range_read(view_, history_, cell_count_, first, end, stamp_);

    if (history_.last_read_time > view_.horizon()) check_earlier_reads(first, end);
    history_.writes.arrays().fill(first, end, stamp_);
    history_.last_write_time = stamp_.time;
  }

 private:
  // A time that holds for all the threads of one warp.
  struct WarpFloor {
    uint32_t warp = UINT32_MAX;
    uint32_t time = 0;
  };

  // Writes up to this time are of another block or launch, or else are ordered and fenced for the whole block.
  uint32_t settled_time() const {
    if (region_.space != Space::Shared) return launch_.start_time;
    const BlockClocks& owner = clocks_of(*history_.owner);
    return std::max(owner.started, std::min(owner.proxied, history_.horizon));
  }

  // The cells of a tile have few stamps among them, so those that were found ordered are kept.
  bool sees(const Stamp& stamp) {
    Stamp& kept = ordered_[(stamp.time + stamp.thread) % ordered_.size()];
    if (kept.time == stamp.time && kept.thread == stamp.thread) return true;
    // A whole warp issues a wgmma, so its lanes have met.
    const bool is_own = !stamp.is_async() && (stamp.thread ^ first_thread_of(view_.warp())) < kLanes &&
                        has_lane(operation_.lanes, static_cast<int>(stamp.thread % kLanes));
    if (!is_own && !view_.sees(stamp, lane_)) return false;
    kept = stamp;
    return true;
  }

  // PTX ISA, "Async proxy". It is not asked of reads that came first, nor of cp.async, as in NVIDIA's own pipelines.
  bool lacks_proxy_fence(const Stamp& write) {
    const AsyncKind kind = operation_.kind;
    const bool reads_by_proxy = intent_ != Intent::Write && (kind == AsyncKind::Bulk || kind == AsyncKind::Wgmma);
    if (!reads_by_proxy || write.is_async()) return false;
    WarpFloor& kept = proxied_[write.thread / kLanes % proxied_.size()];
    if (kept.warp != write.thread / kLanes)
      kept = {.warp = write.thread / kLanes, .time = proxied().floor_of(write.thread, TimeMap::kWarpLevel)};
    return write.time > kept.time && write.time > proxied()[write.thread];
  }

  const TimeMap& proxied() const { return view_.outlook(lane_).known.proxied; }

  void check_earlier_writes(size_t first, size_t end, const AsyncAccessing::LeavesUnchanged& leaves_unchanged) {
    Stamp previous;
    for (size_t cell = first; cell < end; ++cell) {
      const Stamp write = history_.writes[cell];
      if (write.time <= settled_ || (write.time == previous.time && write.thread == previous.thread)) continue;
      // Several threads stored this value. Only one of them is remembered, and the fence may follow another's store.
      if (operation_.fetches_map && write.is_repeated()) continue;
      previous = write;
      if (stamp_.scope() != Scope::None && are_morally_strong(launch_, write, stamp_)) continue;
      if (write.time > view_.horizon() && !sees(write)) {
        const auto offset = static_cast<uint32_t>(cell << history_.shift);
        if (leaves_unchanged && leaves_unchanged(offset, 1U << history_.shift)) {
          previous = {};  // the same writer's next cell may yet be changed
          continue;
        }
        report(cell, write, Intent::Write, missing_edge_to(write, Intent::Write));
      } else if (lacks_proxy_fence(write)) {
        report(cell, write, Intent::Write, operation_.fetches_map ? kMissingTensorMapFence : kMissingProxyFence);
      }
    }
  }

  void check_earlier_reads(size_t first, size_t end) {
    for (size_t cell = first; cell < end; ++cell) {
      for_each_reader(history_, cell, view_.horizon(), [&](const Stamp& read) {
        if (!sees(read) && !are_morally_strong(launch_, read, stamp_))
          report(cell, read, Intent::Read, missing_edge_to(read, Intent::Read));
      });
      forget_earlier_reads(history_, cell);
    }
  }

  std::string missing_edge_to(const Stamp& earlier, Intent intent) const {
    return missing_edge(view_, lane_, {earlier, intent != Intent::Read}, {stamp_, intent_ != Intent::Read});
  }

  [[gnu::cold]] void report(size_t cell, const Stamp& earlier, Intent intent, const std::string& edge) const {
    const bool both_write = intent != Intent::Read && intent_ != Intent::Read;
    const Race race{.kind = both_write ? Cause::Kind::RacingWrites : Cause::Kind::RacingRead,
                    .region = region_,
                    .offset = static_cast<uint32_t>(cell << history_.shift),
                    .earlier = party_of(launch_, earlier, intent),
                    .later = party_of(launch_, stamp_, intent_),
                    .edge = [&] { return edge; }};
    if (const Doubt* const doubt = doubt_about(launch_, race)) raise_fault(launch_.device, doubt->fault);
  }

  const AsyncOperation& operation_;
  Region& region_;
  Intent intent_;
  Launch& launch_;
  RaceHistory& history_;
  Viewpoint view_;
  int lane_;  // that stands for the operation
  Stamp stamp_;
  uint64_t cell_count_;
  uint32_t settled_;
  std::array<Stamp, 16> ordered_ = {};
  std::array<WarpFloor, 8> proxied_ = {};
};

}  // namespace

Stamp next_agent_stamp(const AsyncOperation& operation, const Region& region, Intent intent) {
  Warp& warp = operation.warp;
  Stamp stamp = next_stamp(warp, operation.instruction, intent == Intent::Update ? Scope::Device : Scope::None);
  stamp.thread = Stamp::kFirstAgent + agents_of(operation, intent).first_agent;
  stamp.detail |= Stamp::kAsync;
  if (region.space == Space::Shared && warp.launch->cluster.count() == 1) {
    std::deque<StampedLanes>& unfinished = clocks_of(*warp.block).unfinished;
    const Mask lanes = operation.kind == AsyncKind::Copy ? operation.lanes : kLaneBit[first_lane(operation.lanes)];
    unfinished.push_back({stamp, lanes});
  }
  return stamp;
}

bool has_awaited_copies_since(const Viewpoint& view, int lane, uint32_t time) {
  for (const AgentRow& row : clocks_of(view.warp()).agents) {
    const Stamp own{.time = time, .thread = Stamp::kFirstAgent + row.first_agent + lane, .detail = Stamp::kAsync};
    if (row.kind == AsyncKind::Copy && view.sees(own, lane)) return true;
  }
  return false;
}

}  // namespace races

void RaceCheck::on(const AsyncAccessing& event) {
  const auto& [operation, region, offset, bytes, intent, leaves_unchanged] = event;
  if (bytes == 0 || !races::is_tracked(*operation.warp.launch, region)) return;
  races::RangeCheck(operation, region, intent, offset, offset | bytes).add(offset, bytes, leaves_unchanged);
}

void RaceCheck::on(const ReadingFactor& event) {
  const AsyncOperation& operation = event.operation;
  Region& region = *event.factor.region;
  if (!races::is_tracked(*operation.warp.launch, region) || races::is_checked_by_first_warp(operation, region.races))
    return;
  const std::span<const uint32_t> chunks = event.factor.chunks();
  races::RangeCheck check(operation, region, Intent::Read, chunks.front(), chunks.front() | kChunkBytes);
  for (size_t first = 0, end = 1; first < chunks.size(); first = end++) {
    while (end < chunks.size() && chunks[end] == chunks[end - 1] + kChunkBytes) ++end;
    check.add(chunks[first], static_cast<uint32_t>(end - first) * kChunkBytes);
  }
}

void RaceCheck::on(const AsyncGroupCommitted& event) {
  const Launch& launch = *event.warp.launch;
  if (!races::is_checking(launch)) return;
  races::WarpClocks& clocks = races::clocks_of(event.warp);
  if (event.kind == AsyncKind::Wgmma) return clocks.wgmma_groups.push_back(launch.device.time);
  clocks.groups.push_back({event.kind, event.lanes, launch.device.time});
}

void RaceCheck::on(const AsyncGroupsAwaited& event) {
  if (event.kind == AsyncKind::Wgmma) return races::await_warpgroup(event);
  races::WarpClocks& clocks = races::clocks_to_change(event.warp);
  clocks.has_awaited = true;
  const races::LaneTimes covered = races::times_covered_by(event, clocks.groups);
  for (races::AgentRow& row : clocks.agents) {
    if (row.kind != event.kind || row.barrier != nullptr || (event.only_reads && !row.only_reads)) continue;
    for (int lane = 0; lane < kLanes; ++lane) row.awaited[lane] = std::max(row.awaited[lane], covered[lane]);
  }
}

void RaceCheck::on(const AsyncArrivalQueued& event) {
  const AsyncOperation& operation = event.operation;
  const Launch& launch = *operation.warp.launch;
  if (!races::is_checking(launch)) return;
  races::Knowledge brought = races::whole_knowledge(operation.warp, operation.lanes);
  const uint32_t first_agent = races::agents_of(operation, Intent::Write).first_agent;
  brought.agents.raise_lanes(first_agent, operation.lanes, launch.device.time);
  races::clocks_of(launch).meetings[operation.barrier.bytes()].queued.push_back(std::move(brought));
}

void RaceCheck::on(const AsyncArrived& event) {
  if (!races::is_checking(event.launch)) return;
  races::Meeting& meeting = races::clocks_of(event.launch).meetings[event.place];
  meeting.gathering.known.join(meeting.queued.front());
  meeting.queued.pop_front();
}

void RaceCheck::on(const MbarrierInitialized& event) {
  if (!races::is_checking(*event.warp.launch)) return;
  Stamp stamp = races::next_stamp(event.warp, event.instruction);
  stamp.thread += event.lane;
  races::clocks_of(*event.warp.launch).meetings[event.barrier.bytes()] = {.opened = stamp};
}

void RaceCheck::on(const UsingMbarrier& event) {
  const auto& [warp, instruction, lanes, barrier] = event;
  Launch& launch = *warp.launch;
  if (!races::is_checking(launch)) return;
  const StampedLanes by{races::next_stamp(warp, instruction), lanes};
  if (races::is_of_other_block(warp, *barrier.region)) races::check_visit(warp, {by, barrier.region, barrier.offset});

  const Stamp opened = races::clocks_of(launch).meetings[barrier.bytes()].opened;
  const races::Viewpoint view(warp, *barrier.region);
  for (const int lane : {first_lane(lanes), last_lane(lanes)}) {
    if (view.sees(opened, lane) || opened.time <= view.outlook(lane).heard[opened.thread]) continue;
    const races::Race race{.kind = Cause::Kind::RacingWrites,
                           .region = *barrier.region,
                           .offset = barrier.offset,
                           .earlier = races::party_of(launch, opened, Intent::Write),
                           .later = races::party_of(warp, instruction, lane, Intent::Read),
                           .edge = [] { return "No barrier lies between the mbarrier's init and this use of it"; },
                           .is_of_mbarrier = true};
    if (const Doubt* const doubt = races::doubt_about(launch, race)) raise_fault(launch.device, doubt->fault);
  }
}

}  // namespace warpcheck::emulator
