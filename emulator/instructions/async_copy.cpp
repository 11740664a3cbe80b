// cp.async (9.7.9.25). The bytes land as late as is allowed, at the wait, so a missing wait shows.
#include <cstring>

#include "emulator/checks/definedness.hpp"
#include "emulator/checks/races.hpp"
#include "emulator/instructions/instruction_set.hpp"
#include "emulator/instructions/lanewise.hpp"
#include "emulator/instructions/memory.hpp"

namespace warpcheck::emulator {
namespace {

// The inputs are the target, the source, and how many bytes of the source to read; the rest are zeros.
void start_copy(Warp& warp, const Instruction& instruction, Mask lanes) {
  const uint32_t bytes = instruction.width;
  PendingCopy copy{&instruction, {}, 0, {}, warp.committed_groups, {}};
  const uint32_t* const sizes = warp.lanes<uint32_t>(instruction.input(2));
  for (Mask rest = lanes; rest != 0;) {
    const uint32_t size = sizes[first_lane(rest)];
    const Mask same = rest & lanes_where([&](int lane) { return sizes[lane] == size; });
    rest &= ~same;
    if (size == 0) continue;
    const AddressOperand source{instruction.input(1), 0, Space::Global, std::min(size, bytes), bytes};
    for_each_access(warp, instruction, source, Intent::Read, same, [&](const Access& access) {
      check_read(warp, instruction, access);
      copy.undefined |= undefined_in_memory(warp, instruction, access, 0, access.bytes, copy.origin);
      for (const int lane : Lanes{access.mask}) {
        std::memcpy(&copy.bytes[size_t{bytes} * lane], access.region->data + access.offsets[lane], access.bytes);
      }
    });
  }
  for_each_access(warp, instruction, address_of(instruction), Intent::Write, lanes, [&](const Access& access) {
    copy.target = access;
    warp.pending_copies.push_back(copy);
  });
}

void commit_group(Warp& warp, const Instruction& /*instruction*/, Mask lanes) {
  for (const int lane : Lanes{lanes}) ++warp.committed_groups[lane];
}

// `detail` is how many of the latest groups may still be pending.
void wait_for_groups(Warp& warp, const Instruction& instruction, Mask lanes) {
  for (PendingCopy& copy : warp.pending_copies) {
    Access due = copy.target;
    due.mask &= lanes & lanes_where([&](int lane) {
                  return warp.committed_groups[lane] - copy.group[lane] > instruction.detail;
                });
    if (due.mask == 0) continue;

    write_lanes(warp, *copy.instruction, due, copy.bytes.data());
    mark_stored(due, 0, due.bytes, copy.undefined, copy.origin);
    copy.target.mask &= ~due.mask;
  }
  std::erase_if(warp.pending_copies, [](const PendingCopy& copy) { return copy.target.mask == 0; });
}

void decode_copy(Decoder& d) {
  const bool has_policy = d.has("L2::cache_hint");
  const MemoryModifiers modifiers(d);
  const uint64_t bytes = d.immediate(2);
  if (modifiers.space != Space::Shared || !d.take("global") || (bytes != 4 && bytes != 8 && bytes != 16))
    Decoder::unsupported();
  Slot size = d.constant(kU32, bytes);
  if (d.operand_count() > (has_policy ? 4 : 3)) {
    const std::optional<Symbol> named = d.find(d.operand(3).name);
    const bool is_predicate =
        named && named->kind == Symbol::Kind::Register && d.linker().bank_of(named->slot) == Bank::Predicate;
    size = is_predicate ? compute(d, lanewise([](bool ignore, uint32_t all) { return ignore ? 0 : all; }),
                                  {d.source(3, kPred), size})
                        : d.source(3, kU32);
  }
  const Address from = d.address(1, Space::Global);
  const Slot source =
      compute(d, lanewise([](uint64_t a, uint64_t b) { return a + b; }), {from.slot, d.constant(kU64, from.offset)});
  emit_memory(d, start_copy, modifiers, kU32, d.address(0, Space::Shared), {}, {source, size}).width =
      static_cast<uint8_t>(bytes);
}

void decode(Decoder& d) {
  if (!d.take("async") || d.has("bulk") || d.has("mbarrier")) Decoder::unsupported();
  const int step = d.take_one_of({"commit_group", "wait_all", "wait_group"});
  if (step < 0) return decode_copy(d);
  const auto pending = static_cast<uint32_t>(step == 2 ? d.immediate(0) : 0);
  if (step != 2) d.emit(commit_group, {}, {});
  if (step != 0) d.emit(wait_for_groups, {}, {}).detail = pending;
}

}  // namespace

void add_async_copy_instructions(InstructionSet& set) { set["cp"] = decode; }

}  // namespace warpcheck::emulator
