#include "emulator/device/heap.hpp"

#include <algorithm>
#include <utility>

namespace warpcheck::emulator {
namespace {

constexpr size_t kQuarantineLength = 256;
constexpr size_t kMaxRegions = size_t{1} << (kWindowShift - kAllocationShift);
constexpr size_t kMaxSpares = 16;
constexpr uint64_t kMaxSpareBytes = 1 << 20;
// These cost the host their whole size, and as much again for their shadow.
constexpr uint64_t kMaxDenseBytesInAll = uint64_t{8} << 30;
// Finding what the host has written takes a search of all the bytes, so that is given up only past this size.
constexpr uint64_t kMaxDenseHostVisibleBytes = 64 << 20;
constexpr uint64_t kAlignment = 256;
// Host-visible bytes get a margin on each side in which an overrun is still blamed on them.
constexpr uint64_t kHostVisibleSlack = 2 * kAlignment;
// Up to this size, freed host-visible bytes stay in quarantine too, so that the host cannot reuse their addresses.
constexpr uint64_t kMaxQuarantinedBytes = 256 << 10;

// A quarter of the way into the index's range of addresses, so that an underrun is blamed on it too: even one by 2^31
// elements of 16 bytes.
uint64_t home_of(size_t index) {
  return kGlobalWindow + (index << kAllocationShift) + (uint64_t{1} << (kAllocationShift - 2));
}

uint64_t in_whole_pages(uint64_t bytes) { return (bytes + Pages::kBytes - 1) / Pages::kBytes * Pages::kBytes; }

}  // namespace

std::optional<size_t> Heap::take_index() {
  if (quarantine_.size() > kQuarantineLength) {
    const size_t index = quarantine_.front();
    quarantine_.pop_front();
    const HostSpan* const span = find_span(regions_[index]->address);
    if (span != nullptr && span->index == index) host_spans_.erase(uint64_t{span->end});
    // Assigning an empty region would cost a tiny case 3% of its time.
    std::destroy_at(regions_[index].get());
    std::construct_at(regions_[index].get());
    return index;
  }
  if (regions_.size() == kMaxRegions) return std::nullopt;
  regions_.push_back(std::make_unique<Region>());
  return regions_.size() - 1;
}

Heap::Buffers::Buffers(Region& region)
    : storage(std::move(region.storage)), shadow(std::move(region.shadow)), races(std::move(region.races)) {}

void Heap::lend_spare_buffers(Region& region) {
  if (spare_.empty()) return;
  Buffers& buffers = spare_.back();
  region.storage = std::move(buffers.storage);
  region.shadow = std::move(buffers.shadow);
  region.races = std::move(buffers.races);
  region.races.forget_deferred_reads();
  spare_.pop_back();
}

void Heap::take_buffers(Region& region) {
  const bool is_worth_keeping = spare_.size() < kMaxSpares && region.storage.capacity() <= kMaxSpareBytes;
  spare_.emplace_back(region);
  if (!is_worth_keeping) spare_.pop_back();
}

// Its bytes stay ours while it is in quarantine, if they are few, so that a stale pointer to them is caught.
void Heap::release_host_visible(Region& region, const HostSpan& span) {
  const Buffers dropped(region);
  const bool keeps_bytes = span.kind != MemoryKind::Registered && region.held_bytes <= kMaxQuarantinedBytes;
  if (keeps_bytes) return;
  region.mapping.reset();
  host_spans_.erase(uint64_t{span.end});
}

// The host's writes cannot be seen from here, so all of it counts as defined. The zeros before it make the C library's
// free() refuse the pointer.
void Heap::make_host_visible(size_t index, uint64_t bytes, MemoryKind kind) {
  Region& region = *regions_[index];
  const uint64_t start = reinterpret_cast<uintptr_t>(region.mapping.get());
  const uint64_t end = start + region.held_bytes;
  // The host has freed these without unregistering them.
  for (Region* stale : host_visible(start, end)) release(*stale);
  host_spans_[end] = {.start = start, .end = end, .index = index, .kind = kind};
  region.data = region.mapping.get() + kAlignment;
  region.address = start + kAlignment;
  region.size = bytes;
}

void Heap::make_paged(Region& region) {
  region.pages = std::make_shared<Pages>(region, page_budget);
  region.undefined_bytes = region.size;
  if (is_host_address(region.address)) region.mark(0, region.size, kDefined);
}

Region* Heap::allocate(uint64_t bytes, MemoryKind kind) {
  const bool is_host_visible = kind != MemoryKind::Device;
  const bool is_paged = bytes > (is_host_visible ? kMaxDenseHostVisibleBytes : kMaxDenseBytes);
  if (bytes > kCapacity || allocated_bytes_ + bytes > kCapacity) {
    page_budget.has_run_out = true;
    return nullptr;
  }
  if (!is_paged && dense_bytes_ + bytes > kMaxDenseBytesInAll) return nullptr;
  const uint64_t held_bytes = is_host_visible ? in_whole_pages(bytes + kHostVisibleSlack) : bytes;
  std::shared_ptr<uint8_t> mapping;
  if (is_host_visible || is_paged) {
    mapping = map_host_pages(held_bytes);
    if (mapping == nullptr) return nullptr;
  }
  const std::optional<size_t> index = take_index();
  if (!index) return nullptr;

  Region& region = *regions_[*index];
  region.address = home_of(*index);
  region.serial = next_serial_++;
  region.held_bytes = held_bytes;
  if (mapping == nullptr) {
    lend_spare_buffers(region);
    region.reset(bytes);
  } else {
    region.mapping = std::move(mapping);
    region.data = region.mapping.get();
    region.size = bytes;
  }
  if (is_host_visible) make_host_visible(*index, bytes, kind);
  if (is_paged) make_paged(region);
  allocated_bytes_ += held_bytes;
  if (!is_paged) dense_bytes_ += held_bytes;
  return &region;
}

Region* Heap::register_host_bytes(uint8_t* data, uint64_t bytes) {
  if (bytes > kCapacity) return nullptr;
  const std::optional<size_t> index = take_index();
  if (!index) return nullptr;
  Region& region = *regions_[*index];
  region.data = data;
  region.address = reinterpret_cast<uintptr_t>(data);
  region.size = bytes;
  const uint64_t end = region.address + bytes;
  host_spans_[end] = {.start = region.address, .end = end, .index = *index, .kind = MemoryKind::Registered};
  if (bytes > kMaxDenseHostVisibleBytes) make_paged(region);
  return &region;
}

void Heap::release(Region& region) {
  const HostSpan* const span = find_span(region.address);
  quarantine_.push_back(span != nullptr ? span->index : index_of(region.address));
  allocated_bytes_ -= region.held_bytes;
  if (region.pages == nullptr) dense_bytes_ -= region.held_bytes;
  if (span != nullptr) {
    release_host_visible(region, *span);
  } else if (region.pages != nullptr) {
    region.mapping.reset();
  } else {
    take_buffers(region);
  }
  region.pages.reset();
  region.attached.clear();
  region.is_freed = true;
  region.data = nullptr;
  region.size = 0;
  region.undefined_bytes = 0;
}

Region* Heap::allocate_recycled(uint64_t bytes) {
  const bool fits = dense_bytes_ + bytes <= kMaxDenseBytesInAll && allocated_bytes_ + bytes <= kCapacity;
  if (recycled_.empty() || bytes > kMaxSpareBytes || !fits) return allocate(bytes);
  if (quarantine_of_recycled_.size() > kQuarantineLength) {
    const size_t index = quarantine_of_recycled_.front();
    quarantine_of_recycled_.pop_front();
    return &reuse_region(index, bytes);
  }
  const std::optional<size_t> index = take_index();
  return index ? &reuse_region(*index, bytes) : nullptr;
}

Region& Heap::reuse_region(size_t index, uint64_t bytes) {
  spare_markers_.push_back(std::exchange(regions_[index], std::move(recycled_.front())));
  recycled_.pop_front();

  Region& region = *regions_[index];
  region.address = home_of(index);
  region.serial = next_serial_++;
  region.held_bytes = bytes;
  region.undefined_origin = {};
  region.races.forget_deferred_reads();
  region.refill(bytes);
  allocated_bytes_ += bytes;
  dense_bytes_ += bytes;
  return region;
}

void Heap::recycle(Region& region) {
  const bool is_small = region.pages == nullptr && region.storage.capacity() <= kMaxSpareBytes;
  if (!is_small || recycled_.size() == kMaxSpares) return release(region);
  if (spare_markers_.empty()) spare_markers_.push_back(std::make_unique<Region>());
  Region& marker = *spare_markers_.back();
  marker.is_freed = true;
  marker.address = region.address;
  marker.serial = region.serial;
  marker.name = region.name;
  marker.role = region.role;
  marker.element_bytes = region.element_bytes;

  const size_t index = index_of(region.address);
  quarantine_of_recycled_.push_back(index);
  allocated_bytes_ -= region.held_bytes;
  dense_bytes_ -= region.held_bytes;
  recycled_.push_back(std::exchange(regions_[index], std::move(spare_markers_.back())));
  spare_markers_.pop_back();
}

std::vector<Region*> Heap::live_regions() const {
  std::vector<Region*> live;
  for (const std::unique_ptr<Region>& region : regions_) {
    if (!region->is_freed) live.push_back(region.get());
  }
  return live;
}

MemoryKind Heap::kind_of(const Region& region) const {
  const HostSpan* const span = find_span(region.address);
  return span == nullptr ? MemoryKind::Device : span->kind;
}

std::vector<Region*> Heap::host_visible(uint64_t start, uint64_t end) const {
  std::vector<Region*> live;
  for (auto next = host_spans_.upper_bound(start); next != host_spans_.end() && next->second.start < end; ++next) {
    Region* const region = regions_[next->second.index].get();
    if (!region->is_freed) live.push_back(region);
  }
  return live;
}

const Heap::HostSpan* Heap::find_span(uint64_t address) const {
  const auto next = host_spans_.upper_bound(address);
  return next != host_spans_.end() && next->second.start <= address ? &next->second : nullptr;
}

Region* Heap::find_host_visible(uint64_t address) const {
  const HostSpan* const span = find_span(address);
  return span == nullptr ? nullptr : regions_[span->index].get();
}

}  // namespace warpcheck::emulator
