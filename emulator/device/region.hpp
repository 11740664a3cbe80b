// One allocation or variable, with the state that the checks keep about it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "emulator/control.hpp"
#include "emulator/device/access.hpp"
#include "emulator/device/attachments.hpp"
#include "emulator/device/race_history.hpp"
#include "emulator/inquiry.hpp"

namespace warpcheck::emulator {

// Addresses are made up, so a kernel can reach nothing but regions. Each region lies far from every other, and an
// overrun is blamed on the region that it started from. None is a valid host address.
inline constexpr int kWindowShift = 56;
inline constexpr uint64_t kGlobalWindow = uint64_t{1} << kWindowShift;
inline constexpr uint64_t kSharedWindow = uint64_t{2} << kWindowShift;
inline constexpr uint64_t kLocalWindow = uint64_t{3} << kWindowShift;
inline constexpr uint64_t kParamWindow = uint64_t{4} << kWindowShift;
inline constexpr uint64_t kCodeWindow = uint64_t{5} << kWindowShift;
inline constexpr int kAllocationShift = 37;
inline constexpr int kVariableShift = 20;
inline constexpr uint64_t kMaxVariableBytes = uint64_t{1} << (kVariableShift - 1);

constexpr uint64_t window_of(uint64_t address) { return address >> kWindowShift << kWindowShift; }
constexpr bool is_host_address(uint64_t address) { return window_of(address) == 0; }
// Within the shared or the local space.
constexpr uint64_t variable_address(uint64_t index) { return ((index + 1) << kVariableShift) + kMaxVariableBytes; }
constexpr uint64_t variable_index(uint64_t address) { return (address >> kVariableShift) - 1; }

enum Shadow : uint8_t {
  kDefined = 0,
  kNeverWritten = 1,
  kHoldsUndefined = 2,
  kMayBePadding = 3,  // holds a plain copy of what was never written, stored as a field of something larger
  kUnknown = 4,       // a block that did not run may have written it; see checks/sampling.hpp
};

// Bytes in a row whose shadow is the same.
struct ShadowRun {
  uint64_t bytes;
  Shadow state;
};

struct ThreadId {
  uint64_t block = 0;
  uint32_t thread = 0;
};

// Where an undefined value came from.
struct Origin {
  const Program* program = nullptr;
  uint32_t pc = 0;
  uint64_t offset = 0;
  const Region* region = nullptr;  // null for a register or a lane that never had a value
  ThreadId thread;
  Dim3 grid, block;
  const Doubt* race = nullptr;  // if it is the value of a racing read
  bool is_computed = false;     // it has been through more than copies
};

class Pages;

// A large allocation is paged: see pages.hpp. The region of an Access is never paged, but may be a page.
struct Region {
  Space space = Space::Global;
  Role role = Role::Scratch;
  bool is_freed = false;
  bool is_variable = false;  // declared in the code, not allocated
  bool ignores_races = false;
  uint64_t serial = 0;  // how many allocations came before it
  uint64_t address = 0;
  uint64_t size = 0;
  uint8_t* data = nullptr;
  std::string name;
  uint32_t element_bytes = 0;  // 0 unless it is a labelled buffer

  // Its bytes are in one of these, unless they are the host's own or its allocation's.
  std::vector<uint8_t> storage;
  std::shared_ptr<uint8_t> mapping;  // whole pages of the host's, if it is paged or the host can reach it
  uint64_t held_bytes = 0;           // the size of that storage or mapping, if it is an allocation

  std::shared_ptr<Pages> pages;  // null unless it is paged
  Region* whole = nullptr;       // null unless it is a page
  Attachments attached;          // dropped when the region is reset or freed

  // What the definedness and race checks need at every access.
  std::vector<uint8_t> shadow;  // empty once all of it is defined, and if it is paged
  uint64_t undefined_bytes = 0;
  Origin undefined_origin;  // of the latest undefined value stored in it or in its pages
  RaceHistory races;

  // What a page is part of. Any other region is its own.
  Region& allocation() { return whole != nullptr ? *whole : *this; }
  const Region& allocation() const { return whole != nullptr ? *whole : *this; }
  uint64_t offset_in_allocation() const { return address - allocation().address; }
  // The page that holds this address, or else the region itself. Throws Stopped.
  Region& part_at(uint64_t place) { return pages != nullptr && place - address < size ? page_at(place) : *this; }
  Region& page_at(uint64_t place) const;

  // Makes it `bytes` long and never written.
  void reset(uint64_t bytes);
  // The same, but it keeps what is attached.
  void refill(uint64_t bytes);
  // Leaves it only these of its bytes.
  void narrow(uint64_t offset, uint64_t bytes);
  // Sets the shadow of these bytes.
  void mark(uint64_t offset, uint64_t bytes, Shadow state);
  // Makes defined what the access's lanes touch.
  void mark_defined(const Access& access);
  // The shadow at `offset`, and how far toward `end` it stays the same. The next run may have the same state.
  ShadowRun run_at(uint64_t offset, uint64_t end) const;

  // How the host reaches the bytes. None of these changes the shadow.
  // Makes these bytes of `data` fit to be read and written, and returns the first. Throws Stopped.
  uint8_t* expose(uint64_t offset, uint64_t bytes);
  void read(uint64_t offset, std::span<uint8_t> bytes) const;
  void fill(uint64_t offset, uint64_t bytes, uint8_t value);
  void copy_from(uint64_t offset, Region& source, uint64_t source_offset, uint64_t bytes);

  // Such as "x[12]" or "byte 48 of shared 'tile'".
  std::string describe(int64_t offset) const;
  std::string describe() const;
};

}  // namespace warpcheck::emulator
