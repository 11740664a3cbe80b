#include "emulator/checks/tasks/footprint.hpp"

#include <algorithm>
#include <utility>

namespace warpcheck::emulator::tasks {
namespace {

uint64_t next_multiple(uint64_t offset, uint64_t power_of_two) { return (offset | (power_of_two - 1)) + 1; }

}  // namespace

void Footprint::mark(uint64_t base, const Access& access, uint32_t tag) {
  const uint32_t lead = access.offsets[first_lane(access.mask)];
  if (access.is_uniform) return mark(base + lead, access.bytes, tag);
  if (access.is_contiguous()) return mark(base + lead, uint64_t{access.bytes} * kLanes, tag);

  // A stretch starts at each lane whose bytes are neither those of the lane before, nor follow them.
  uint32_t offsets[1 + kLanes];
  offsets[0] = lead;
  for (int lane = 0; lane < kLanes; ++lane)
    offsets[1 + lane] = (access.mask & kLaneBit[lane]) != 0 ? access.offsets[lane] : lead;
  Mask starts = kLaneBit[0];
  for (int lane = 0; lane < kLanes; ++lane) {
    const uint32_t step = offsets[1 + lane] - offsets[lane];
    starts |= kLaneBit[lane] & -static_cast<Mask>((step != 0) & (step != access.bytes));
  }
  const bool is_each_alone = starts == kAllLanes;
  if (is_each_alone) return mark_each(base, access, tag);
  while (starts != 0) {
    const uint32_t first = offsets[1 + first_lane(starts)];
    starts &= starts - 1;
    const uint32_t last = offsets[std::countr_zero(starts)];
    mark(base + first, last - first + access.bytes, tag);
  }
}

// Neighbouring lanes are mostly in one page, whose cells are by now as wide as a lane's access.
void Footprint::mark_each(uint64_t base, const Access& access, uint32_t tag) {
  const uint32_t bytes = access.bytes;
  const int shift = std::countr_zero(bytes);
  uint64_t number = UINT64_MAX;
  uint32_t* cells = nullptr;  // that page's, if they are as wide
  for (const uint32_t offset : access.offsets) {
    const uint64_t place = base + offset;
    if (place >> kPageShift == number && cells != nullptr && (place & (bytes - 1)) == 0) {
      cells[place % kPageBytes >> shift] = tag;
      continue;
    }
    mark(place, bytes, tag);
    number = place >> kPageShift;
    Page* const page = find_page(number);
    cells = page != nullptr && 1U << page->shift == bytes ? page->cells.data() : nullptr;
  }
}

void Footprint::mark_all(uint32_t tag) {
  only_stretch_ = {};
  chunks_.clear();
  background_ = tag;
}

Footprint::Page& Footprint::make_page(uint64_t number) {
  if (Page* const page = find_page(number)) return *page;
  const uint64_t chunk = number / kPagesPerChunk;
  if (chunk >= chunks_.size()) chunks_.resize(chunk + 1);
  chunks_[chunk].resize(number % kPagesPerChunk + 1, {.tag = background_});
  return chunks_[chunk].back();
}

void Footprint::split_cells(Page& page, uint32_t shift) {
  std::vector<uint32_t> finer(kPageBytes >> shift, page.tag);
  const size_t parts = size_t{1} << (page.shift - shift);
  for (size_t cell = 0; cell < page.cells.size(); ++cell) std::fill_n(&finer[cell * parts], parts, page.cells[cell]);
  page.cells = std::move(finer);
  page.shift = shift;
}

// Returns whether one stretch still holds all of the marks.
bool Footprint::add_to_stretch(uint64_t offset, uint64_t bytes, uint32_t tag) {
  Stretch& stretch = only_stretch_;
  if (stretch.start == stretch.end) stretch = {.start = offset, .end = offset, .tag = tag};
  const bool joins_up = tag == stretch.tag && offset <= stretch.end && offset + bytes >= stretch.start;
  if (!joins_up) return false;
  stretch.start = std::min(stretch.start, offset);
  stretch.end = std::max(stretch.end, offset + bytes);
  return true;
}

void Footprint::mark_range(uint64_t offset, uint64_t bytes, uint32_t tag) {
  if (chunks_.empty()) {
    if (add_to_stretch(offset, bytes, tag)) return;
    const Stretch earlier = std::exchange(only_stretch_, {});
    mark_pages(earlier.start, earlier.end - earlier.start, earlier.tag);
  }
  mark_pages(offset, bytes, tag);
}

void Footprint::mark_pages(uint64_t offset, uint64_t bytes, uint32_t tag) {
  while (bytes != 0) {
    Page& page = make_page(offset >> kPageShift);
    const uint64_t start = offset % kPageBytes;
    const uint64_t count = std::min(bytes, kPageBytes - start);
    if (count == kPageBytes) {
      page = {.tag = tag};
    } else {
      const auto shift = static_cast<uint32_t>(std::countr_zero(start | count));
      if (shift < page.shift) split_cells(page, shift);
      std::fill_n(&page.cells[start >> page.shift], count >> page.shift, tag);
    }
    offset += count;
    bytes -= count;
  }
}

std::optional<Footprint::Found> Footprint::find(uint64_t start, uint64_t end, uint32_t least, uint32_t most) const {
  constexpr uint64_t kChunkBytes = kPagesPerChunk * kPageBytes;
  for (uint64_t offset = start; offset < end;) {
    const Page* const page = find_page(offset >> kPageShift);
    uint32_t tag = background_;
    uint64_t same_until = next_multiple(offset, kChunkBytes);  // a chunk lacks only its last pages
    if (page != nullptr) {
      tag = page->cells.empty() ? page->tag : page->cells[offset % kPageBytes >> page->shift];
      same_until = next_multiple(offset, uint64_t{1} << page->shift);
    } else if (offset < only_stretch_.start) {
      same_until = only_stretch_.start;
    } else if (offset < only_stretch_.end) {
      tag = only_stretch_.tag;
      same_until = only_stretch_.end;
    }
    if (tag >= least && tag <= most) return Found{offset, tag};
    offset = same_until;
  }
  return std::nullopt;
}

}  // namespace warpcheck::emulator::tasks
