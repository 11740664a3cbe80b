// Global memory: hands out regions, and finds the one that an address belongs to.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "emulator/device/pages.hpp"
#include "emulator/device/region.hpp"

namespace warpcheck::emulator {

// Each kind but the first can also be reached by the host, and its address is that of its bytes.
enum class MemoryKind : uint8_t { Device, Managed, Pinned, Registered };

class Heap {
 public:
  static constexpr uint64_t kCapacity = uint64_t{80} << 30;
  // A larger allocation is paged.
  static constexpr uint64_t kMaxDenseBytes = 4 << 20;

  // These give null if it does not fit.
  Region* allocate(uint64_t bytes, MemoryKind kind = MemoryKind::Device);
  // Lets kernels reach bytes that the host owns. They count as defined.
  Region* register_host_bytes(uint8_t* data, uint64_t bytes);
  void release(Region& region);

  // The same for a harness's buffers in device memory, which come and go with each case. A Region that is recycled
  // serves a later case at another address, with what is attached to it. One that only tells what it was takes its
  // place in quarantine.
  Region* allocate_recycled(uint64_t bytes);
  void recycle(Region& region);

  // The region that this address is in or near; null if there is none.
  Region* find(uint64_t address) const {
    const uint64_t index = index_of(address);
    return index < regions_.size() ? regions_[index].get() : find_host_visible(address);
  }
  MemoryKind kind_of(const Region& region) const;
  // The live regions that lie in or near this range of the host's addresses.
  std::vector<Region*> host_visible(uint64_t start = 0, uint64_t end = kGlobalWindow) const;
  // Without any, host_visible() gives nothing.
  bool has_host_spans() const { return !host_spans_.empty(); }
  std::vector<Region*> live_regions() const;
  uint64_t allocated_bytes() const { return allocated_bytes_; }
  uint64_t next_serial() const { return next_serial_; }

  PageBudget page_budget;

 private:
  // The host's addresses that belong to one region, margins included. No two overlap.
  struct HostSpan {
    uint64_t start;
    uint64_t end;
    size_t index;
    MemoryKind kind;
  };

  // The vectors of a freed region, which spare a later one its allocations.
  struct Buffers {
    explicit Buffers(Region& region);  // takes them
    std::vector<uint8_t> storage;
    std::vector<uint8_t> shadow;
    RaceHistory races;
  };

  static uint64_t index_of(uint64_t address) { return (address - kGlobalWindow) >> kAllocationShift; }
  std::optional<size_t> take_index();
  Region& reuse_region(size_t index, uint64_t bytes);
  void lend_spare_buffers(Region& region);
  void take_buffers(Region& region);
  void release_host_visible(Region& region, const HostSpan& span);
  void make_host_visible(size_t index, uint64_t bytes, MemoryKind kind);
  void make_paged(Region& region);
  const HostSpan* find_span(uint64_t address) const;
  Region* find_host_visible(uint64_t address) const;

  std::vector<std::unique_ptr<Region>> regions_;
  std::deque<size_t> quarantine_;            // freed addresses are reused late, so that a stale pointer is caught
  std::map<uint64_t, HostSpan> host_spans_;  // by their ends
  std::vector<Buffers> spare_;
  std::deque<size_t> quarantine_of_recycled_;
  std::deque<std::unique_ptr<Region>> recycled_;
  std::vector<std::unique_ptr<Region>> spare_markers_;  // for the places of those that will be recycled
  uint64_t allocated_bytes_ = 0;
  uint64_t next_serial_ = 0;
  uint64_t dense_bytes_ = 0;  // of those, the ones that are not paged
};

}  // namespace warpcheck::emulator
