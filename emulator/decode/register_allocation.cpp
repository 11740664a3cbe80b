#include "emulator/decode/register_allocation.hpp"

#include <algorithm>
#include <map>
#include <queue>
#include <utility>

namespace warpcheck::emulator {
namespace {

struct BasicBlock {
  uint32_t first = 0;
  uint32_t last = 0;
  std::vector<uint32_t> predecessors = {};
};

struct Life {
  uint32_t from = UINT32_MAX;
  uint32_t to = 0;
  uint32_t first_use = UINT32_MAX;
  std::vector<uint32_t> defined_in;  // blocks that always write it, ascending
  std::vector<uint32_t> needed_in;   // blocks that read it before that

  void cover(uint32_t position) {
    from = std::min(from, position);
    to = std::max(to, position);
  }
};

bool jumps(const Instruction& instruction) { return instruction.flow == Flow::Branch && !instruction.calls; }

bool falls_through(const Instruction& instruction) {
  return instruction.guard != 0 || instruction.guard_flip != 0 ||
         !(jumps(instruction) || instruction.flow == Flow::Return || instruction.flow == Flow::Exit);
}

std::vector<BasicBlock> find_blocks(const std::vector<Instruction>& code) {
  std::vector<bool> leads(code.size() + 1);
  leads[0] = true;
  for (size_t i = 0; i < code.size(); ++i) {
    if (jumps(code[i])) leads[code[i].detail] = true;
    if (jumps(code[i]) || !falls_through(code[i])) leads[i + 1] = true;
  }
  std::vector<BasicBlock> blocks;
  std::vector<uint32_t> block_at(code.size());
  for (uint32_t i = 0; i < code.size(); ++i) {
    if (leads[i]) blocks.push_back({i});
    blocks.back().last = i;
    block_at[i] = static_cast<uint32_t>(blocks.size() - 1);
  }
  for (uint32_t block = 0; block < blocks.size(); ++block) {
    const Instruction& last = code[blocks[block].last];
    if (jumps(last)) blocks[block_at[last.detail]].predecessors.push_back(block);
    if (falls_through(last) && block + 1 < blocks.size()) blocks[block + 1].predecessors.push_back(block);
  }
  return blocks;
}

std::map<Slot, Life> find_uses(const std::vector<Instruction>& code, const std::vector<BasicBlock>& blocks,
                               const std::vector<VirtualRegister>& registers) {
  std::map<Slot, Life> lives;
  for (uint32_t block = 0; block < blocks.size(); ++block) {
    for (uint32_t at = blocks[block].first; at <= blocks[block].last; ++at) {
      const Instruction& instruction = code[at];
      const auto note = [&](Slot slot, bool reads) {
        if (registers[slot].pinned) return;
        Life& life = lives[slot];
        life.cover(at);
        if (reads) life.first_use = std::min(life.first_use, at);
        if (!life.defined_in.empty() && life.defined_in.back() == block) return;
        if (reads && !registers[slot].temporary) life.needed_in.push_back(block);
        if (!reads && instruction.guard == 0 && instruction.guard_flip == 0) life.defined_in.push_back(block);
      };
      note(instruction.guard, true);
      for (uint32_t input = 0; input < instruction.input_count(); ++input) note(instruction.input(input), true);
      for (uint32_t output = 0; output < instruction.output_count; ++output) note(instruction.output(output), false);
    }
  }
  return lives;
}

// Walks back from each read to the writes that reach it. `seen` marks the blocks visited for this register.
void extend(Life& life, Slot slot, const std::vector<BasicBlock>& blocks, std::vector<Slot>& seen) {
  std::vector<uint32_t>& pending = life.needed_in;
  while (!pending.empty()) {
    const uint32_t block = pending.back();
    pending.pop_back();
    if (std::exchange(seen[block], slot) == slot) continue;
    life.cover(blocks[block].first);
    for (const uint32_t before : blocks[block].predecessors) {
      life.cover(blocks[before].last);
      if (!std::ranges::binary_search(life.defined_in, before)) pending.push_back(before);
    }
  }
}

}  // namespace

std::vector<UnsetRegister> allocate_registers(FunctionCode& function, const std::vector<VirtualRegister>& registers,
                                              std::vector<uint32_t>& places) {
  const std::vector<BasicBlock> blocks = find_blocks(function.code);
  std::map<Slot, Life> lives = find_uses(function.code, blocks, registers);
  std::vector<UnsetRegister> unset;
  std::vector<std::pair<uint32_t, Slot>> by_start;
  std::vector<Slot> seen(blocks.size());
  for (auto& [slot, life] : lives) {
    extend(life, slot, blocks, seen);
    if (life.from == 0) unset.push_back({slot, life.first_use});  // instruction 0 is the prologue
    by_start.emplace_back(life.from, slot);
  }
  std::ranges::sort(by_start);

  std::array<std::vector<uint32_t>, 3> free;
  std::priority_queue<std::pair<uint32_t, Slot>, std::vector<std::pair<uint32_t, Slot>>, std::greater<>> by_end;
  for (const auto& [from, slot] : by_start) {
    for (; !by_end.empty() && by_end.top().first < from; by_end.pop()) {
      free[static_cast<size_t>(registers[by_end.top().second].bank)].push_back(places[by_end.top().second]);
    }
    const auto bank = static_cast<size_t>(registers[slot].bank);
    if (free[bank].empty()) free[bank].push_back(function.register_end[bank]++);
    places[slot] = free[bank].back();
    free[bank].pop_back();
    by_end.emplace(lives[slot].to, slot);
  }
  return unset;
}

}  // namespace warpcheck::emulator
