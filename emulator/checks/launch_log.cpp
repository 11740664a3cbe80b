#include "emulator/checks/launch_log.hpp"

#include <algorithm>

namespace warpcheck::emulator {
namespace {

// Attached to a warp.
struct TurnsOfWarp {
  std::vector<uint64_t> turns;  // for each of the record's loops
};

bool closes_loop(const Instruction& instruction) {
  return instruction.flow == Flow::Branch && !instruction.calls && instruction.detail <= instruction.pc;
}

}  // namespace

void LaunchLog::add(const Launch& launch) {
  const Settings& settings = launch.device.settings;
  LaunchRecord& record = settings.launches->emplace_back();
  record.kernel = launch.program.name;
  record.grid = {launch.grid.x, launch.grid.y, launch.grid.z};
  record.block = {launch.block.x, launch.block.y, launch.block.z};
  record.shared_bytes = launch.dynamic_shared_bytes;
  record.blocks = launch.grid.count();
  if (settings.counts_loops) {
    for (const Instruction& instruction : launch.program.code) {
      if (closes_loop(instruction)) record.loops.push_back({.pc = instruction.pc});
    }
  }
}

void LaunchLog::clear_turns(Warp& warp) { warp.attached.get<TurnsOfWarp>().turns.clear(); }

void LaunchLog::count_turn(const Branching& event) {
  const Settings& settings = event.warp.launch->device.settings;
  if (event.taken == 0 || !closes_loop(event.instruction) || settings.launches == nullptr) return;
  std::vector<LoopTrips>& loops = settings.launches->back().loops;
  const auto loop = std::ranges::lower_bound(loops, event.instruction.pc, {}, &LoopTrips::pc);
  std::vector<uint64_t>& turns = event.warp.attached.get<TurnsOfWarp>().turns;
  turns.resize(loops.size());
  loop->turns = std::max(loop->turns, ++turns[loop - loops.begin()]);
}

}  // namespace warpcheck::emulator
