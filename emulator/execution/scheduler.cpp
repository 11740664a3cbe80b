#include "emulator/execution/scheduler.hpp"

#include <algorithm>

#include "emulator/checks/observers.hpp"
#include "emulator/device/diagnostic.hpp"
#include "emulator/execution/cluster_runner.hpp"
#include "emulator/execution/grid_queue.hpp"
#include "emulator/execution/schedule.hpp"

namespace warpcheck::emulator {
namespace {

constexpr size_t kMaxPooledBlocks = 4;

// A launch is abandoned early only once it has spent this share of the ration on this many blocks, and only if it
// would overrun by this share.
constexpr uint64_t kShareOfRationToJudgeBy = 16;
constexpr size_t kBlocksToJudgeBy = 64;
constexpr uint64_t kShareOfRationToOverrunBy = 4;

void prepare_registers(const Program& program, Warp& warp) {
  warp.registers.resize(program.banks.size());
  warp.frames.space = Space::Local;
  for (const Constant& constant : program.constants) {
    for (int lane = 0; lane < kLanes; ++lane) warp.set_bits(constant.slot, lane, constant.bits);
  }
}

void start_warp(Launch& launch, Block& block, uint32_t index) {
  const Program& program = launch.program;
  Warp& warp = block.warps[index];
  warp.launch = &launch;
  warp.block = &block;
  warp.index = index;
  if (warp.registers.empty()) prepare_registers(program, warp);
  const uint32_t threads = block.alive - index * kLanes;
  warp.alive = threads >= kLanes ? kAllLanes : kLaneBit[threads] - 1;
  warp.groups.clear();
  warp.groups.add(program.entry, warp.alive);
  warp.observed = false;
  warp.observed_for_wgmma = false;
  warp.polled = false;
  warp.spins = 0;
  warp.issued_products = 0;
  warp.committed_products = 0;
  warp.at_cluster_barrier = 0;
  warp.past_cluster_barrier = 0;
  if (program.frame_bytes != 0) warp.frames.reset(program.frame_bytes * kLanes);
  for (const Special& special : program.specials) special.fill(warp, warp.lanes<uint32_t>(special.slot));
  notify(WarpStarted{warp});
}

void reset_shared_memory(const Launch& launch, Block& block) {
  const std::vector<MemoryVariable>& variables = launch.program.shared;
  for (size_t i = block.shared.size(); i < variables.size(); ++i) {
    Region& region = block.shared.emplace_back();
    region.space = Space::Shared;
    region.name = variables[i].name;
    region.address = variable_address(i) + variables[i].offset;
  }
  for (size_t i = 0; i < variables.size(); ++i) {
    const uint64_t bytes = i == kDynamicShared ? launch.dynamic_shared_bytes : variables[i].bytes;
    if (bytes != 0 || block.shared[i].size != 0) block.shared[i].reset(bytes);
  }
  block.shared_count = static_cast<uint32_t>(block.shared.size());
  // Cooperative groups counts on the system to clear its reserved bytes.
  Region& reserved = block.shared[kReservedShared];
  if (reserved.size == 0) return;
  std::ranges::fill(reserved.storage, 0);
  reserved.mark(0, reserved.size, kDefined);
}

void start_block(Launch& launch, Block& block, const Dim3& position) {
  block.index = (uint64_t{position.z} * launch.grid.y + position.y) * launch.grid.x + position.x;
  ++block.starts;
  block.position = position;
  block.turn = static_cast<uint32_t>(launch.started_blocks);
  ++launch.started_blocks;
  block.alive = static_cast<uint32_t>(launch.block.count());
  std::fill_n(block.barriers.begin(), block.barriers_in_use, Barrier{});
  block.barriers_in_use = 0;
  reset_shared_memory(launch, block);
  block.warp_count = (block.alive + kLanes - 1) / kLanes;
  block.warps.reserve(kMaxWarpsPerBlock);  // warps must never move: an Origin may point at their frames
  if (block.warps.size() < block.warp_count) block.warps.resize(block.warp_count);
  const Permutation order = draw_order(block.warp_count, launch.device.settings.schedule, block.index + 1);
  for (uint32_t turn = 0; turn < block.warp_count; ++turn) block.warp_order[turn] = static_cast<uint8_t>(order[turn]);
  notify(BlockStarted{launch, block});
  for (uint32_t warp = 0; warp < block.warp_count; ++warp) start_warp(launch, block, warp);
}

void start_cluster(Launch& launch, Cluster& cluster, uint64_t index) {
  const Dim3& size = launch.cluster;
  cluster.index = index;
  cluster.position = coordinates(index, launch.clusters());
  cluster.alive = static_cast<uint32_t>(size.count() * launch.block.count());
  cluster.lacking_arrivals = cluster.alive;
  cluster.completed_phases = 0;
  cluster.attached.clear();
  const Dim3 corner{cluster.position.x * size.x, cluster.position.y * size.y, cluster.position.z * size.z};
  for (Block* const block : cluster.blocks) {
    const Dim3 within = coordinates(block->rank, size);
    start_block(launch, *block, {corner.x + within.x, corner.y + within.y, corner.z + within.z});
  }
  if (launch.program.ordering.is_fine_grained) notify(MeetingOpened{launch, &cluster});
}

class GridRunner {
 public:
  GridRunner(Launch& launch, BlockPool& pool, GridQueue& queue)
      : launch_(launch), pool_(pool), watch_(launch), queue_(queue), executed_before_(launch.device.executed) {
    if (pool.blocks.size() > kMaxPooledBlocks) pool.blocks.resize(kMaxPooledBlocks);
    if (pool.clusters.size() > kMaxPooledBlocks) pool.clusters.resize(kMaxPooledBlocks);
    pool.idle_clusters.clear();
  }

  void run(uint64_t max_resident_blocks) {
    check_ration();
    const uint64_t max_resident = std::max<uint64_t>(max_resident_blocks / launch_.cluster.count(), 1);
    const auto can_start_cluster = [&] { return !queue_.empty() && waiting_.size() < max_resident; };
    while (!queue_.empty() || !waiting_.empty()) {
      if (can_start_cluster()) {
        Cluster& cluster = take_idle_cluster();
        start_cluster(launch_, cluster, queue_.next());
        give_turn(cluster);
        if (cluster.alive != 0) {
          waiting_.push_back(&cluster);
          queue_.switch_to_ascending();
          continue;
        }
      }
      for (Cluster* cluster : waiting_) give_turn(*cluster);
      std::erase_if(waiting_, [](const Cluster* cluster) { return cluster->alive == 0; });
      if (!can_start_cluster()) watch_.at_end_of_round(waiting_blocks());
    }
  }

 private:
  Cluster& add_cluster() {
    if (used_clusters_ == pool_.clusters.size()) pool_.clusters.push_back(std::make_unique<Cluster>());
    Cluster& cluster = *pool_.clusters[used_clusters_];
    ++used_clusters_;
    cluster.blocks.clear();
    for (uint32_t rank = 0; rank < launch_.cluster.count(); ++rank) {
      if (used_blocks_ == pool_.blocks.size()) pool_.blocks.push_back(std::make_unique<Block>());
      Block& block = *pool_.blocks[used_blocks_];
      ++used_blocks_;
      block.cluster = &cluster;
      block.rank = rank;
      cluster.blocks.push_back(&block);
    }
    return cluster;
  }

  Cluster& take_idle_cluster() {
    if (pool_.idle_clusters.empty()) return add_cluster();
    Cluster& cluster = *pool_.idle_clusters.back();
    pool_.idle_clusters.pop_back();
    return cluster;
  }

  std::vector<Block*> waiting_blocks() const {
    std::vector<Block*> blocks;
    for (const Cluster* cluster : waiting_) blocks.insert(blocks.end(), cluster->blocks.begin(), cluster->blocks.end());
    return blocks;
  }

  void give_turn(Cluster& cluster) {
    run_cluster(launch_, cluster, watch_);
    if (cluster.alive != 0) return watch_.at_end_of_turn();
    pool_.idle_clusters.push_back(&cluster);
    launch_.fruitless_time_outs = 0;
    check_ration();
    watch_.at_end_of_block();
  }

  // Whether the blocks so far show that the rest would take the launch well past the ration. To find that out by
  // running them would cost the whole ration, and give no verdict.
  bool is_bound_to_overrun() const {
    if (!queue_.will_hand_out_all()) return false;
    const uint64_t spent = launch_.device.executed - executed_before_;
    const uint64_t ration = launch_.device.settings.ration;
    if (spent < ration / kShareOfRationToJudgeBy || launch_.started_blocks < kBlocksToJudgeBy) return false;
    const __uint128_t projected = __uint128_t{spent} * launch_.grid.count() / launch_.started_blocks;
    return projected > __uint128_t{ration} + ration / kShareOfRationToOverrunBy;
  }

  void check_ration() const {
    const Device& device = launch_.device;
    if (device.executed >= device.settings.ration || is_bound_to_overrun()) stop_over_ration();
  }

  Launch& launch_;
  BlockPool& pool_;
  HangWatch watch_;
  GridQueue& queue_;
  uint64_t executed_before_;
  size_t used_blocks_ = 0;  // of the pool's
  size_t used_clusters_ = 0;
  std::vector<Cluster*> waiting_;
};

}  // namespace

void run_grid(Launch& launch, BlockPool& pool, uint64_t max_resident_blocks) {
  launch.lane_order = draw_order(kLanes, launch.device.settings.schedule, 0);
  notify(LaunchStarted{launch});
  const auto run = [&](GridQueue& queue) { GridRunner(launch, pool, queue).run(max_resident_blocks); };
  run_sampled(launch, launch.clusters(), std::cref(run));
}

}  // namespace warpcheck::emulator
