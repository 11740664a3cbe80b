#include "emulator/execution/barriers.hpp"

#include "emulator/checks/observers.hpp"

namespace warpcheck::emulator {
namespace {

// Its inputs are the barrier's number, the count of threads, and the vote.
Slot barrier_input(const Instruction& instruction, uint32_t index) {
  return instruction.first_slots[instruction.output_count + index];
}

uint32_t number_of(Warp& warp, const Instruction& instruction, Mask lanes) {
  return warp.lanes<uint32_t>(barrier_input(instruction, 0))[first_lane(lanes)] % kBarriersPerBlock;
}

void deliver_votes(Warp& warp, const Instruction& instruction, Mask lanes, const Barrier& barrier) {
  uint32_t result = barrier.votes;
  if ((instruction.detail & kBarrierAll) != 0) result = barrier.votes == barrier.arrived;
  for (const int lane : Lanes{lanes}) warp.set_bits(instruction.output(), lane, result);
  notify(VotesDelivered{warp, instruction.output(), lanes});
}

// A count is of whole warps, so a warp's missing and exited lanes count as soon as its other lanes are there.
uint32_t absent_threads(const Block& block, const Barrier& barrier) {
  uint32_t absent = 0;
  for (const int index : Lanes{barrier.warps}) absent += kLanes - std::popcount(block.warps[index].alive);
  return absent;
}

bool has_everyone(const Block& block, const Barrier& barrier) {
  return barrier.arrived >= block.alive && !barrier.has_passers;
}

[[gnu::always_inline]] inline bool is_complete(const Block& block, const Barrier& barrier) {
  if (barrier.arrived == 0) return false;
  if (has_everyone(block, barrier)) return true;
  return barrier.expected != 0 && barrier.arrived + absent_threads(block, barrier) >= barrier.expected;
}

void release(Launch& launch, Block& block, uint32_t number) {
  Barrier& barrier = block.barriers[number];
  const bool everyone = has_everyone(block, barrier);
  if (everyone) {
    notify(BlockSynced{launch, block});
  } else {
    notify(MeetingCompleted{launch, &barrier});
  }
  for (const int index : Lanes{barrier.warps}) {
    Warp& warp = block.warps[index];
    for (Group& group : warp.groups) {
      if (group.state != Group::State::AtBarrier) continue;
      const Instruction& instruction = launch.program.code[group.pc];
      if (number_of(warp, instruction, group.lanes) != number) continue;
      if (instruction.output_count != 0) deliver_votes(warp, instruction, group.lanes, barrier);
      if (!everyone) notify(LeftMeeting{warp, group.lanes, &barrier, /*acquires=*/true});
      group = {group.pc + 1, group.lanes};
    }
  }
  barrier = {};
}

}  // namespace

void arrive(Warp& warp, const Instruction& instruction, Mask lanes) {
  Block& block = *warp.block;
  const uint32_t number = number_of(warp, instruction, lanes);
  block.barriers_in_use = std::max(block.barriers_in_use, number + 1);
  Barrier& barrier = block.barriers[number];
  const uint32_t expected = warp.lanes<uint32_t>(barrier_input(instruction, 1))[first_lane(lanes)];
  if (barrier.arrived == 0) {
    barrier.first = &instruction;
    barrier.first_thread = warp.thread(first_lane(lanes));
    barrier.expected = expected;
    if (expected != 0) notify(MeetingOpened{*warp.launch, &barrier});
  }
  notify(ArrivingAtBarrier{warp, instruction, lanes, barrier, expected});
  barrier.arrived += std::popcount(lanes);
  barrier.warps |= kLaneBit[warp.index];
  barrier.votes += std::popcount(warp.predicate(barrier_input(instruction, 2)) & lanes);
  if (barrier.expected != 0) notify(ArrivedAtMeeting{warp, lanes, &barrier, /*releases=*/true});

  if ((instruction.detail & kBarrierArriveOnly) != 0) {
    barrier.has_passers = true;
    warp.groups.add(instruction.pc + 1, lanes);
  } else {
    warp.groups.add(instruction.pc, lanes, Group::State::AtBarrier);
  }
  if (is_complete(block, barrier)) release(*warp.launch, block, number);
}

void exit_lanes(Warp& warp, Mask lanes) {
  Block& block = *warp.block;
  warp.alive &= ~lanes;
  block.alive -= std::popcount(lanes);
  for (uint32_t number = 0; number < block.barriers_in_use; ++number) {
    if (is_complete(block, block.barriers[number])) release(*warp.launch, block, number);
  }
  if (block.alive == 0) notify(BlockEnded{*warp.launch, block});
}

}  // namespace warpcheck::emulator
