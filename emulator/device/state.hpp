// The state of a running launch: the device, its resident blocks and their warps.
//
// An observer keeps its state in `attached`. The few members that belong to a check are those that it reads at every
// instruction or access, where a look-up would cost too much.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "emulator/control.hpp"
#include "emulator/device/architecture.hpp"
#include "emulator/device/attachments.hpp"
#include "emulator/device/groups.hpp"
#include "emulator/device/heap.hpp"
#include "emulator/device/load_series.hpp"
#include "emulator/device/program.hpp"
#include "emulator/device/region.hpp"

namespace warpcheck::emulator {

// What outlives a launch.
struct Device {
  Architecture architecture;
  Settings settings = {};
  Heap heap = {};
  uint64_t executed = 0;  // warp instructions since Control::begin()
  Attachments attached = {};

  // The race check's clock. When it runs out, a new epoch voids every stamp.
  uint32_t time = 1;
  uint32_t epoch = 1;
  bool is_rerun = false;  // the run is an inquiry's, and not its first
};

// An affine walk over [0, count), which visits each number once.
struct Permutation {
  uint64_t count = 1, step = 1, start = 0;

  uint64_t operator[](uint64_t turn) const {
    // Dividing is slow, and for 128 bits it is a call.
    if (std::has_single_bit(count)) return (turn * step + start) & (count - 1);
    if ((turn | step | start) <= UINT32_MAX) return (turn * step + start) % count;
    return static_cast<uint64_t>((__uint128_t{turn} * step + start) % count);
  }
};

// How many threads have started a program, and have gone each way at each of its branches and exits.
struct FlowCounts {
  struct Ways {
    uint64_t taken = 0, passed = 0;
  };

  uint64_t threads = 0;
  std::vector<Ways> ways;  // for each instruction
};

class WriteJournal;

struct Launch {
  Device& device;
  const Program& program;
  FlowCounts& counts;
  Region& parameters;
  Region& nowhere;  // takes the accesses that are out of bounds, if the launch goes on from them
  Dim3 grid, block;
  uint64_t dynamic_shared_bytes = 0;
  Dim3 cluster = {};  // in blocks; it divides the grid
  bool has_explicit_cluster = false;
  uint64_t grid_workspace = 0;      // of a cooperative launch
  WriteJournal* journal = nullptr;  // keeps what the launch overwrites, so that it can be run again
  bool checks_shared_races = true;  // not where a compiler such as Triton lays out shared memory

  uint64_t deadline = 0;  // the value of Device::executed at which the launch is cut short
  Permutation lane_order = {};
  uint64_t started_blocks = 0;
  uint64_t fruitless_time_outs = 0;  // since a wait last succeeded, or a cluster finished
  uint32_t start_time = 0;           // on the race check's clock

  // The grid, counted in clusters.
  Dim3 clusters() const {
    if (cluster.count() == 1) return grid;
    return {grid.x / cluster.x, grid.y / cluster.y, grid.z / cluster.z};
  }
};

// What a cp.async has read, and is about to write.
struct PendingCopy {
  static constexpr size_t kMaxBytesPerLane = 16;

  const Instruction* instruction = nullptr;
  std::array<uint8_t, kMaxBytesPerLane* kLanes> bytes = {};

  // The definedness check's.
  Mask undefined = 0;
  Origin origin = {};
};

struct alignas(kRegisterAlignment) SlotStorage {
  uint32_t words[kLanes];
};

struct Block;

struct Warp {
  std::vector<SlotStorage> registers;
  bool observed = false;            // an observer sets this to hear of every instruction, until the warp ends
  bool observed_for_wgmma = false;  // the same, but the accumulator check clears it after the last product
  bool polled = false;              // it looked at memory that another thread may change
  uint32_t spins = 0;               // turns of a polling loop since it last yielded
  Mask alive = 0;
  uint32_t index = 0;
  Launch* launch = nullptr;
  Block* block = nullptr;
  Groups groups;
  Mask at_cluster_barrier = 0;      // lanes that have arrived in its current phase
  Mask past_cluster_barrier = 0;    // lanes whose phase is complete, and that have yet to wait for it
  Region frames;                    // local memory, lane after lane
  uint64_t issued_products = 0;     // of wgmma
  uint32_t committed_products = 0;  // groups of wgmma
  Attachments attached;             // a Warp is used again by later blocks, with these as they were left

  // The definedness check's.
  bool tainted = false;         // some register may be undefined
  std::vector<Mask> undefined;  // for each slot
  std::vector<Origin> origins;  // for each slot
  bool awaits_garbage = false;  // its latest instruction gave undefined values, which the trial replaces
  uint64_t blind_branches = 0;  // on undefined values

  // The race check's, about the access that is under way.
  bool is_read_racing = false;
  bool has_rival_lanes = false;    // they store different values to one address
  Permutation rivals_order;        // in which they do so
  uint32_t last_shared_write = 0;  // its time

  std::array<LoadSeries, kSeriesInWarp> series;

  template <class Word>
  Word* lanes(Slot slot) {
    return reinterpret_cast<Word*>(registers.data() + slot);
  }
  Mask& predicate(Slot slot) { return registers[slot].words[0]; }
  // One lane of a slot in any bank.
  uint64_t bits(Slot slot, int lane) const {
    const Bank bank = launch->program.banks[slot];
    if (bank == Bank::Predicate) return has_lane(registers[slot].words[0], lane);
    return bank == Bank::Wide ? reinterpret_cast<const uint64_t*>(registers.data() + slot)[lane]
                              : registers[slot].words[lane];
  }
  void set_bits(Slot slot, int lane, uint64_t value) {
    switch (launch->program.banks[slot]) {
      case Bank::Predicate: predicate(slot) = merge(predicate(slot), value != 0 ? kAllLanes : 0, kLaneBit[lane]); break;
      case Bank::Narrow: registers[slot].words[lane] = static_cast<uint32_t>(value); break;
      case Bank::Wide: lanes<uint64_t>(slot)[lane] = value; break;
    }
  }
  bool is_observed() const { return observed || observed_for_wgmma; }
  uint32_t thread(int lane) const { return index * kLanes + lane; }
};

struct Barrier {
  uint32_t arrived = 0;
  uint32_t expected = 0;  // 0 for every thread that has not exited
  uint32_t votes = 0;
  Mask warps = 0;                      // that have arrived
  bool has_passers = false;            // some arrived and did not wait
  const Instruction* first = nullptr;  // at which `first_thread` arrived, before any other
  uint32_t first_thread = 0;
};

inline constexpr uint32_t kBarriersPerBlock = 16;
inline constexpr size_t kMaxWarpsPerBlock = 32;

// Blocks that start together, and can reach each other's shared memory. Without clusters, each block is one.
struct Cluster {
  uint64_t index = 0;
  Dim3 position;
  std::vector<Block*> blocks;     // by rank
  uint32_t alive = 0;             // threads
  uint32_t lacking_arrivals = 0;  // at its barrier
  uint64_t completed_phases = 0;  // of its barrier
  Attachments attached;           // dropped when the next cluster starts
};

struct Block {
  uint64_t index = 0;
  uint64_t starts = 0;  // how often this Block has been used
  Dim3 position;
  Cluster* cluster = nullptr;
  uint32_t rank = 0;          // in its cluster
  uint32_t turn = 0;          // how many blocks of the launch started before it
  uint32_t warp_count = 0;    // `warps` may hold more, from an earlier launch
  uint32_t shared_count = 0;  // the size of `shared`, which every access needs and a vector finds by a division
  uint32_t alive = 0;         // threads
  uint32_t synced = 0;        // the race check's time of its start or its latest full barrier
  std::vector<Warp> warps;
  std::array<uint8_t, kMaxWarpsPerBlock> warp_order{};  // in which they take turns
  std::vector<Region> shared;
  std::array<Barrier, kBarriersPerBlock> barriers;
  uint32_t barriers_in_use = 0;  // no thread has arrived at any later one
  Attachments attached;          // a Block is used again too
};

inline Dim3 coordinates(uint64_t index, const Dim3& extent) {
  if (index < extent.x) return {static_cast<uint32_t>(index), 0, 0};
  return {static_cast<uint32_t>(index % extent.x), static_cast<uint32_t>(index / extent.x % extent.y),
          static_cast<uint32_t>(index / extent.x / extent.y)};
}

}  // namespace warpcheck::emulator
