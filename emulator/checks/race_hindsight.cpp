#include "emulator/checks/race_hindsight.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "emulator/checks/race_cells.hpp"
#include "emulator/checks/race_report.hpp"

namespace warpcheck::emulator::races {
namespace {

// Bounds the memory that a kernel which races all the time can take.
constexpr uint32_t kMaxLateWritesPerInstruction = 1 << 16;

// A region during a launch, or a shared variable between two barriers. It is the same in two runs that compute the
// same, where addresses and times are not.
struct Scene {
  uint32_t launch = 0;
  uint32_t since = 0;  // counted from the launch's start
  uint32_t block_turn = 0;
  uint64_t variable = 0;

  auto operator<=>(const Scene&) const = default;
};

struct RememberedWrite {
  LateWrite write;
  uint32_t bytes;
  Party party;
  Knowledge sight;
  std::shared_ptr<const std::string> edge;  // what it lacked to its known reader
  uint32_t launch_start;                    // on the clock of the run that its times are from
};

using WritesByOffset = std::multimap<uint32_t, RememberedWrite>;

// One instruction of one warp.
struct ReadSite {
  uint32_t launch;
  uint64_t block;
  uint32_t warp;
  uint32_t pc;

  auto operator<=>(const ReadSite&) const = default;
};

struct KnownRacingRead {
  uint32_t repetition;  // how often the lane had run the instruction before
  uint32_t bytes;
  const Doubt* doubt;
};

// An instruction that has made late writes.
struct LateWriter {
  uint32_t count = 0;
  std::shared_ptr<const std::string> edge;
};

// Attached to the device.
struct Hindsight {
  uint32_t launch = 0;                          // how many have started in this run
  std::map<Scene, WritesByOffset> late_writes;  // of this run
  std::map<const Instruction*, LateWriter> late_writers;
  std::map<Scene, WritesByOffset> writes_to_come;  // those of the run before

  std::map<ReadSite, std::array<std::vector<KnownRacingRead>, kLanes>> racing_reads;  // each lane's in their order
  std::set<const Instruction*> racing_instructions;

  bool is_empty() const {
    return late_writes.empty() && late_writers.empty() && writes_to_come.empty() && racing_reads.empty() &&
           racing_instructions.empty();
  }
};

// Attached to a warp: how often each lane has run each reading instruction.
struct Repetitions {
  std::unordered_map<uint32_t, std::array<uint32_t, kLanes>> by_pc;
};

// A read that is under way.
struct CurrentRead {
  Warp& warp;
  const Instruction& instruction;
  const Access& access;
  ReadSite site;
  const std::array<uint32_t, kLanes>& repetitions;
};

Trial::Stage stage_of(const Device& device) { return device.settings.inquiry->trial.stage; }

Scene scene_of(const Hindsight& hindsight, const Warp& warp, const Region& region) {
  const uint32_t start = warp.launch->start_time;
  if (region.space != Space::Shared) return {.launch = hindsight.launch, .since = region.races.first_time - start};
  return {.launch = hindsight.launch,
          .since = (warp.launch->cluster.count() == 1 ? warp.block->synced : region.races.horizon) - start,
          .block_turn = region.races.owner->turn,
          .variable = region.address};
}

// The read's time is on the write's clock.
bool races_with(const Launch& launch, const Stamp& read, const RememberedWrite& remembered) {
  const Stamp& write = remembered.write.stamp;
  if (read.time > write.time || remembered.sight.covers(read)) return false;
  // The write's block may not have started yet, so its scope cannot be looked up.
  if (read.scope() != Scope::None && write.scope() != Scope::None) return read.pc() == remembered.write.reader.pc();
  return do_conflict(launch, read, write);
}

void find_racing_bytes(Hindsight& hindsight, const CurrentRead& read, int lane, const Stamp& stamp,
                       const WritesByOffset& writes) {
  Launch& launch = *read.warp.launch;
  const uint32_t first = read.access.offsets[lane];
  const uint32_t end = first + read.access.bytes;
  const auto nearest = writes.lower_bound(first - std::min(first, kWidestCell - 1));
  for (auto entry = nearest; entry != writes.end() && entry->first < end; ++entry) {
    const uint32_t offset = entry->first;
    const RememberedWrite& remembered = entry->second;
    const uint32_t shared_first = std::max(first, offset);
    const uint32_t shared_end = std::min(end, offset + remembered.bytes);
    const Stamp then{.time = stamp.time - launch.start_time + remembered.launch_start,
                     .thread = stamp.thread + lane,
                     .detail = stamp.detail};
    if (shared_first >= shared_end || !races_with(launch, then, remembered)) continue;

    const Doubt* const doubt =
        doubt_about(launch, {.kind = Cause::Kind::RacingRead,
                             .region = *read.access.region,
                             .offset = shared_first,
                             .earlier = party_of(read.warp, read.instruction, lane, Intent::Read),
                             .later = remembered.party,
                             .edge = [&] { return *remembered.edge; }});
    if (doubt == nullptr) continue;
    const uint32_t bytes = byte_bits(shared_first - first, shared_end - shared_first);
    hindsight.racing_reads[read.site][lane].push_back({read.repetitions[lane], bytes, doubt});
    hindsight.racing_instructions.insert(&read.instruction);
  }
}

void find_racing_lanes(Hindsight& hindsight, const CurrentRead& read, const Stamp& stamp) {
  const auto writes = hindsight.writes_to_come.find(scene_of(hindsight, read.warp, *read.access.region));
  if (writes == hindsight.writes_to_come.end()) return;
  for (const int lane : Lanes{read.access.mask}) find_racing_bytes(hindsight, read, lane, stamp, writes->second);
}

void spoil_racing_lanes(const Hindsight& hindsight, const CurrentRead& read) {
  const auto lanes = hindsight.racing_reads.find(read.site);
  if (lanes == hindsight.racing_reads.end()) return;
  for (const int lane : Lanes{read.access.mask}) {
    const auto known = std::ranges::equal_range(lanes->second[lane], read.repetitions[lane], std::ranges::less{},
                                                &KnownRacingRead::repetition);
    for (const KnownRacingRead& racing : known) spoil_read(read.warp, lane, racing.bytes, *racing.doubt);
  }
}

}  // namespace

void start_run_with_hindsight(Device& device) {
  if (!device.settings.inquiry) return;
  Hindsight& hindsight = device.attached.get<Hindsight>();
  if (stage_of(device) != Trial::Stage::Later && !hindsight.is_empty()) {
    std::map<Scene, WritesByOffset> of_run_before = std::move(hindsight.late_writes);
    hindsight = {};
    if (stage_of(device) == Trial::Stage::Hindsight) hindsight.writes_to_come = std::move(of_run_before);
  }
  hindsight.launch = 0;
}

void start_launch_with_hindsight(Device& device) { ++device.attached.get<Hindsight>().launch; }

void start_warp_with_hindsight(Warp& warp) { warp.attached.get<Repetitions>().by_pc.clear(); }

void remember_late_write(const Writing& event, const Viewpoint& view, const LateWrite& write) {
  const Launch& launch = *event.warp.launch;
  Device& device = launch.device;
  if (!device.settings.inquiry || stage_of(device) == Trial::Stage::Later) return;
  Hindsight& hindsight = device.attached.get<Hindsight>();
  LateWriter& writer = hindsight.late_writers[&event.instruction];
  if (writer.count == kMaxLateWritesPerInstruction) return;
  ++writer.count;
  if (writer.edge == nullptr)
    writer.edge =
        std::make_shared<std::string>(missing_edge(view, write.lane, {write.reader, false}, {write.stamp, true}));

  const Region& region = *event.access.region;
  const RememberedWrite remembered{.write = write,
                                   .bytes = 1U << region.races.shift,
                                   .party = party_of(event.warp, event.instruction, write.lane, Intent::Write),
                                   .sight = whole_knowledge(event.warp, kLaneBit[write.lane]),
                                   .edge = writer.edge,
                                   .launch_start = launch.start_time};
  hindsight.late_writes[scene_of(hindsight, event.warp, region)].emplace(write.offset, remembered);

  uint64_t& hash = device.settings.inquiry->seen.late_writes;
  for (const uint32_t part : {hindsight.launch, write.stamp.time - launch.start_time, write.offset})
    hash = doubts::mix_bits(hash + part);
}

void check_read_with_hindsight(Warp& warp, const Instruction& instruction, const Access& access, const Stamp& stamp) {
  Device& device = warp.launch->device;
  Hindsight& hindsight = device.attached.get<Hindsight>();
  const bool is_finding = stage_of(device) == Trial::Stage::Hindsight;
  if (!is_finding && !hindsight.racing_instructions.contains(&instruction)) return;

  std::array<uint32_t, kLanes>& repetitions = warp.attached.get<Repetitions>().by_pc[instruction.pc];
  const CurrentRead read{.warp = warp,
                         .instruction = instruction,
                         .access = access,
                         .site = {hindsight.launch, warp.block->index, warp.index, instruction.pc},
                         .repetitions = repetitions};
  if (is_finding) find_racing_lanes(hindsight, read, stamp);
  spoil_racing_lanes(hindsight, read);
  for (const int lane : Lanes{access.mask}) ++repetitions[lane];
}

}  // namespace warpcheck::emulator::races
