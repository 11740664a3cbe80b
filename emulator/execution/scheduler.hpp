// Runs a grid. Clusters, most of which are one block, run one at a time, in an order drawn from the schedule; more
// become resident only while those already there wait for each other, as at a grid barrier or in a scan's look-back.
#pragma once

#include <memory>
#include <vector>

#include "emulator/device/state.hpp"

namespace warpcheck::emulator {

// A program's idle blocks, whose registers already hold its constants.
struct BlockPool {
  std::vector<std::unique_ptr<Block>> blocks;
  // These only spare a launch its allocations.
  std::vector<std::unique_ptr<Cluster>> clusters;
  std::vector<Cluster*> idle_clusters;
};

// Throws Stopped at the first fault.
void run_grid(Launch& launch, BlockPool& pool, uint64_t max_resident_blocks);

}  // namespace warpcheck::emulator
