#include "emulator/instructions/bulk_transfer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "emulator/checks/bulk_events.hpp"
#include "emulator/checks/observers.hpp"
#include "emulator/device/diagnostic.hpp"
#include "emulator/device/small_float.hpp"
#include "emulator/execution/addressing.hpp"
#include "emulator/execution/cluster.hpp"
#include "emulator/execution/mbarrier.hpp"

namespace warpcheck::emulator {
namespace {

void round_to_tf32(uint8_t* elements, uint32_t bytes) {
  constexpr int kDroppedBits = 23 - kTf32.fraction_bits;
  for (uint32_t at = 0; at < bytes; at += sizeof(float)) {
    float value;
    std::memcpy(&value, elements + at, sizeof(value));
    const uint32_t bits = narrow(value, kTf32, Rounding::Nearest) << kDroppedBits;
    std::memcpy(elements + at, &bits, sizeof(bits));
  }
}

// One copy, to or from the tile of one block.
class BulkTransfer {
 public:
  BulkTransfer(const AsyncOperation& operation, const BulkPlan& plan, uint32_t tile_address)
      : operation_(operation), plan_(plan), form_(BulkForm::of(operation.instruction)), tile_address_(tile_address) {}

  void run() {
    if (plan_.tile_bytes != 0 && locate_tile()) {
      if (form_.fills_tile) fill_uncovered_bytes();
      for (const BulkRow& row : plan_.rows) move_row(row);
    }
    if (form_.has_barrier) complete_bytes(operation_, plan_.tile_bytes);
  }

 private:
  bool reduces() const { return plan_.reducer.kind != Reducer::Kind::Exchange; }

  void refuse(const AddressOperand& operand, const Extent& extent, Intent intent, uint64_t address) const {
    notify(AccessRefused{.warp = operation_.warp,
                         .instruction = operation_.instruction,
                         .operand = operand,
                         .extent = extent,
                         .intent = intent,
                         .lane = first_lane(operation_.lanes),
                         .address = address});
  }

  // Returns whether it is sound.
  bool locate_tile() {
    const Intent intent = form_.fills_tile ? Intent::Write : Intent::Read;
    const Extent extent = extent_at(operation_.warp, Space::Shared, tile_address_);
    const uint64_t offset = tile_address_ - extent.base;
    const bool fits = offset < extent.size && plan_.tile_bytes <= extent.size - offset;
    if (!fits || tile_address_ % plan_.tile_alignment != 0) {
      refuse({.slot = {},
              .offset = 0,
              .space = Space::Shared,
              .bytes = plan_.tile_bytes,
              .alignment = plan_.tile_alignment},
             extent, intent, tile_address_);
      return false;
    }
    tile_ = {extent.region, offset};
    notify(AsyncAccessing{operation_, *extent.region, static_cast<uint32_t>(offset), plan_.tile_bytes, intent});
    return true;
  }

  void fill_uncovered_bytes() const {
    uint32_t covered = 0;
    for (const BulkRow& row : plan_.rows) covered += row.bytes;
    if (covered == plan_.tile_bytes) return;
    notify(BytesCopying{operation_, tile_, {nullptr, 0}, plan_.tile_bytes, /*reduces=*/false});
    for (uint32_t at = 0; at < plan_.tile_bytes; at += sizeof(plan_.fill))
      std::memcpy(tile_.region->data + tile_.offset + at, &plan_.fill, sizeof(plan_.fill));
  }

  // A row may span several pages.
  void move_row(BulkRow row) const {
    const Intent far_write = reduces() ? Intent::Update : Intent::Write;
    const Intent intent = form_.fills_tile ? Intent::Read : far_write;
    while (row.bytes != 0) {
      const Extent extent = extent_at(operation_.warp, form_.far_space, row.address);
      const uint64_t offset = row.address - extent.base;
      if (offset >= extent.size || row.address % kChunkBytes != 0 || !permits(*extent.region, intent)) {
        const bool is_past_end = offset == extent.size;
        const uint32_t alignment = is_past_end ? 1 : kChunkBytes;
        return refuse({.slot = {}, .offset = 0, .space = form_.far_space, .bytes = row.bytes, .alignment = alignment},
                      extent, intent, row.address);
      }
      const auto bytes = static_cast<uint32_t>(std::min<uint64_t>(row.bytes, extent.size - offset));
      AsyncAccessing access{operation_, *extent.region, static_cast<uint32_t>(offset), bytes, intent};
      const auto leaves_unchanged = [&](uint32_t start, uint32_t count) {
        return tile_holds(row.position + (start - access.offset), {extent.region->data + start, count});
      };
      if (intent == Intent::Write && !plan_.rounds_to_tf32) access.leaves_unchanged = std::cref(leaves_unchanged);
      notify(access);
      move_part(row.position, {extent.region, offset}, bytes);
      row = {.position = row.position + bytes, .bytes = row.bytes - bytes, .address = row.address + bytes};
    }
  }

  uint32_t place_in_tile(uint32_t position) const {
    return swizzled(tile_address_ + position, plan_.swizzle_bytes) - tile_address_;
  }

  // The bytes lie within one chunk.
  bool tile_holds(uint32_t position, std::span<const uint8_t> bytes) const {
    return std::memcmp(tile_.region->data + tile_.offset + place_in_tile(position), bytes.data(), bytes.size()) == 0;
  }

  void move_part(uint32_t position, const MemoryPlace& far, uint32_t bytes) const {
    const uint32_t step = plan_.swizzle_bytes == kChunkBytes ? bytes : kChunkBytes;
    for (uint32_t done = 0; done < bytes; done += step) {
      const MemoryPlace here{tile_.region, tile_.offset + place_in_tile(position + done)};
      const MemoryPlace there{far.region, far.offset + done};
      const uint32_t count = std::min(step, bytes - done);
      if (form_.fills_tile) {
        move_bytes(here, there, count);
      } else {
        move_bytes(there, here, count);
      }
    }
  }

  void move_bytes(const MemoryPlace& to, const MemoryPlace& from, uint32_t bytes) const {
    notify(BytesCopying{operation_, to, from, bytes, reduces()});
    uint8_t* const target = to.region->data + to.offset;
    const uint8_t* const source = from.region->data + from.offset;
    if (reduces()) return plan_.reducer.apply_to_all(target, source, bytes, to.region->space);
    std::memmove(target, source, bytes);
    if (plan_.rounds_to_tf32) round_to_tf32(target, bytes);
  }

  const AsyncOperation& operation_;
  const BulkPlan& plan_;
  BulkForm form_;
  uint32_t tile_address_;
  MemoryPlace tile_ = {};
};

// Each block of the mask gets the tile, and the signal, at the places that these have in the issuer's own block.
void multicast(const AsyncOperation& own, const BulkPlan& plan, uint32_t tile_address) {
  Warp& warp = own.warp;
  const int lane = first_lane(own.lanes);
  const auto ranks = static_cast<uint16_t>(warp.bits(own.instruction.input(kMulticastMask), lane));
  const std::vector<Block*>& blocks = warp.block->cluster->blocks;
  if (ranks >> blocks.size() != 0) {
    stop(warp, own.instruction, lane, FaultKind::OutOfBounds,
         fmt::format("A multicast has the mask {:#x}, but the cluster's ranks end at {}.", ranks, blocks.size() - 1));
  }
  for (const int rank : Lanes{ranks}) {
    AsyncOperation operation = own;
    operation.barrier.region = &blocks[rank]->shared[variable_index(own.barrier.region->address)];
    BulkTransfer(operation, plan, with_rank(tile_address, rank)).run();
  }
}

}  // namespace

Mask issuing_lanes(const Warp& warp, const Instruction& instruction, Mask lanes) {
  const BulkForm form = BulkForm::of(instruction);
  if (form.has_barrier || form.reducer.kind != Reducer::Kind::Exchange) return lanes;
  Mask issuing = 0;
  while (lanes != 0) {
    const int first = first_lane(lanes);
    issuing |= kLaneBit[first];
    lanes &= lanes_where([&](int lane) {
      return std::ranges::any_of(instruction.operands,
                                 [&](Slot slot) { return warp.bits(slot, lane) != warp.bits(slot, first); });
    });
  }
  return issuing;
}

void announce_bulk_addresses(Warp& warp, const Instruction& instruction, int lane) {
  for (uint32_t input = 0; input < instruction.input_count(); ++input)
    notify(Addressing{warp, instruction, instruction.input(input), kLaneBit[lane], nullptr, Intent::Read});
}

void run_bulk_plan(Warp& warp, const Instruction& instruction, int lane, const BulkPlan& plan) {
  const BulkForm form = BulkForm::of(instruction);
  AsyncOperation operation{warp, instruction, kLaneBit[lane], AsyncKind::Bulk};
  if (form.has_barrier)
    operation.barrier = locate_mbarrier(warp, instruction, instruction.input(kBarrierAddress), 0, lane);
  const auto tile_address = static_cast<uint32_t>(warp.bits(instruction.input(kTileAddress), lane));
  if (form.multicasts) return multicast(operation, plan, tile_address);
  BulkTransfer(operation, plan, tile_address).run();
}

}  // namespace warpcheck::emulator
