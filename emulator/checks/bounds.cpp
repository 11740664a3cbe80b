#include "emulator/checks/bounds.hpp"

#include <fmt/core.h>

#include "emulator/checks/definedness.hpp"
#include "emulator/machine/diagnostic.hpp"

namespace warpcheck::emulator {
namespace {

// The span of addresses around one lane's that are valid.
struct Window {
  Region* region = nullptr;
  uint64_t base = 0;
  uint64_t size = 0;
  uint32_t region_offset = 0;
  uint32_t lane_stride = 0;
};

Window find_window(Warp& warp, Space space, uint64_t address) {
  Launch& launch = *warp.launch;
  uint64_t prefix = 0;
  if (space == Space::Generic || space == Space::Param) {
    prefix = window_of(address);
    space = prefix == kSharedWindow ? Space::Shared : prefix == kLocalWindow ? Space::Local : Space::Global;
    if (prefix == kParamWindow) return {&launch.parameters, kParamWindow, launch.parameters.size};
  }
  if (space == Space::Local) prefix = window_of(address);
  const uint64_t index = variable_index(address - prefix);
  if (space == Space::Shared) {
    if (index >= warp.block->shared.size()) return {};
    Region& region = warp.block->shared[index];
    return {&region, prefix + region.address, region.size};
  }
  if (space == Space::Local) {
    if (index >= launch.program.locals.size()) return {};
    const MemoryVariable& variable = launch.program.locals[index];
    return {&warp.frames, prefix + variable_address(index), variable.bytes, static_cast<uint32_t>(variable.offset),
            static_cast<uint32_t>(launch.program.frame_bytes)};
  }
  Region* region = launch.device.heap.find(address);
  return region == nullptr ? Window{} : Window{region, region->address, region->size};
}

std::string describe_access(Intent intent, uint32_t bytes) {
  const char* const noun = intent == Intent::Read ? "read" : intent == Intent::Write ? "write" : "atomic update";
  return fmt::format("A{} {}-byte {}", bytes == 8 ? "n" : "", bytes, noun);
}

[[noreturn, gnu::cold]] void refuse(Warp& warp, const Instruction& instruction, const AddressOperand& operand,
                                    Intent intent, int lane, uint64_t address, const Window& window) {
  const auto fail = [&](FaultKind kind, const std::string& what) {
    stop(warp, instruction, lane, kind, fmt::format("{} {}.", describe_access(intent, operand.bytes), what));
  };
  const Region* region = window.region;
  if (region == nullptr) {
    fail(FaultKind::OutOfBounds, address < (1 << 16) && operand.space != Space::Shared
                                     ? "goes through a null pointer"
                                     : "is far outside any device memory; it may be a host pointer or a wild index");
  }
  if (region->is_freed) fail(FaultKind::OutOfBounds, fmt::format("uses {} after it was freed", region->describe()));
  const auto offset = static_cast<int64_t>(address - window.base);
  const std::string place =
      region->space == Space::Local ? fmt::format("byte {} of local memory", offset) : region->describe(offset);
  if (offset < 0 || static_cast<uint64_t>(offset) + operand.bytes > window.size) {
    const std::string extent = region->element_bytes != 0 ? fmt::format("{} has {} elements", region->name,
                                                                        window.size / region->element_bytes)
                                                          : fmt::format("it has {} bytes", window.size);
    fail(FaultKind::OutOfBounds, fmt::format("at {} is out of bounds: {}", place, extent));
  }
  if (address % operand.alignment != 0) {
    fail(FaultKind::Misaligned, fmt::format("at {} is {} bytes past a {}-byte boundary", place,
                                            address % operand.alignment, operand.alignment));
  }
  fail(region->role == Role::Input ? FaultKind::InputModified : FaultKind::OutOfBounds,
       fmt::format("changes {}, which is {}", place, region->role == Role::Input ? "an input" : "read-only"));
  __builtin_unreachable();
}

// Fills in the offsets, and returns the lanes that are within the window and aligned.
template <class Word>
Mask measure(const Word* __restrict addresses, const AddressOperand& operand, const Window& window, Mask lanes,
             Access& access) {
  const auto to_offset = static_cast<Word>(operand.offset - window.base);
  const auto last = static_cast<uint32_t>(window.size - operand.bytes);
  const auto phase = static_cast<uint32_t>(window.base);
  const uint32_t low_bits = operand.alignment - 1;
  uint32_t* __restrict offsets = access.offsets;
  return lanes & lanes_where([&](int lane) {
           const Word offset = addresses[lane] + to_offset;
           const auto low = static_cast<uint32_t>(offset);
           offsets[lane] = low;
           const auto high = static_cast<uint32_t>(uint64_t{offset} >> 32);
           return ((high | ((low + phase) & low_bits)) == 0) & (low <= last);
         });
}

void find_pattern(const Window& window, Access& access) {
  uint32_t* const offsets = access.offsets;
  if (window.lane_stride != 0) {
    for (int lane = 0; lane < kLanes; ++lane) offsets[lane] += window.region_offset + lane * window.lane_stride;
  }
  const Mask mask = access.mask;
  const uint32_t first = offsets[first_lane(mask)];
  const uint32_t bytes = access.bytes;
  uint32_t off_uniform = 0;
  uint32_t off_contiguous = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    const uint32_t from_first = (offsets[lane] - first) & (has_lane(mask, lane) ? ~0U : 0U);
    offsets[lane] = first + from_first;
    off_uniform |= from_first;
    off_contiguous |= from_first ^ (lane * bytes);
  }
  access.is_uniform = off_uniform == 0;
  access.is_contiguous = off_contiguous == 0;
}

}  // namespace

void resolve(Warp& warp, const Instruction& instruction, const AddressOperand& address, Intent intent, Mask lanes,
             Access& access) {
  if (warp.tainted) require_defined(warp, instruction, address.slot, lanes, "is used as an address");
  const int lead = first_lane(lanes);
  const bool narrow = address.space == Space::Shared;
  const uint64_t lead_address = narrow
                                    ? static_cast<uint32_t>(warp.lanes<uint32_t>(address.slot)[lead] + address.offset)
                                    : warp.lanes<uint64_t>(address.slot)[lead] + address.offset;
  const Window window = find_window(warp, address.space, lead_address);
  access.mask = 0;
  if (window.size >= address.bytes) {
    access.mask = narrow ? measure(warp.lanes<uint32_t>(address.slot), address, window, lanes, access)
                         : measure(warp.lanes<uint64_t>(address.slot), address, window, lanes, access);
  }
  if (!has_lane(access.mask, lead) ||
      (intent != Intent::Read && (window.region->role == Role::Input || window.region->space >= Space::Param))) {
    refuse(warp, instruction, address, intent, lead, lead_address, window);
  }
  access.region = window.region;
  access.bytes = address.bytes;
  find_pattern(window, access);
}

}  // namespace warpcheck::emulator
