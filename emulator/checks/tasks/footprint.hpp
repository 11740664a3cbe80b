// A number for each byte of an allocation, which is 0 until it is marked.
//
// Bytes are kept in pages. A page is one cell until a mark splits it, and its cells are then as wide as the marks
// allow. So a warp's run of 128 bytes costs one store, and a copy costs one for each page.
// There are no pages at all while the marks have one tag and join up, as those of a small elementwise launch do.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "emulator/device/access.hpp"

namespace warpcheck::emulator::tasks {

class Footprint {
 public:
  struct Found {
    uint64_t offset;
    uint32_t tag;
  };

  void mark(uint64_t offset, uint64_t bytes, uint32_t tag) {
    Page* const page = find_page(offset >> kPageShift);
    const uint64_t start = offset % kPageBytes;
    const bool is_whole_cells = page != nullptr && page->shift != kPageShift && start + bytes <= kPageBytes &&
                                ((start | bytes) & ((1U << page->shift) - 1)) == 0;
    if (!is_whole_cells) return mark_range(offset, bytes, tag);
    uint32_t* const first = &page->cells[start >> page->shift];
    const uint64_t count = bytes >> page->shift;
    if (count == 1) {
      *first = tag;
    } else {
      std::fill_n(first, count, tag);
    }
  }
  // The access's offsets count from `base`.
  void mark(uint64_t base, const Access& access, uint32_t tag);
  void mark_all(uint32_t tag);

  // The first byte from `start` up to `end` whose tag is from `least` to `most`.
  std::optional<Found> find(uint64_t start, uint64_t end, uint32_t least, uint32_t most) const;
  // Whether all of them have a tag of at least this.
  bool covers(uint64_t start, uint64_t end, uint32_t least) const { return !find(start, end, 0, least - 1); }

 private:
  static constexpr uint32_t kPageShift = 12;
  static constexpr uint64_t kPageBytes = 1 << kPageShift;
  static constexpr uint64_t kPagesPerChunk = 256;

  struct Page {
    uint32_t tag;                 // of all of it, while it has no cells
    uint32_t shift = kPageShift;  // a cell is 1 << shift bytes
    std::vector<uint32_t> cells = {};
  };

  struct Stretch {
    uint64_t start = 0;
    uint64_t end = 0;
    uint32_t tag = 0;
  };

  // Null if it has never been marked by itself.
  const Page* find_page(uint64_t number) const {
    const uint64_t chunk = number / kPagesPerChunk;
    const uint64_t index = number % kPagesPerChunk;
    return chunk < chunks_.size() && index < chunks_[chunk].size() ? &chunks_[chunk][index] : nullptr;
  }
  Page* find_page(uint64_t number) { return const_cast<Page*>(static_cast<const Footprint*>(this)->find_page(number)); }
  Page& make_page(uint64_t number);
  void mark_each(uint64_t base, const Access& access, uint32_t tag);
  void mark_range(uint64_t offset, uint64_t bytes, uint32_t tag);
  bool add_to_stretch(uint64_t offset, uint64_t bytes, uint32_t tag);
  void mark_pages(uint64_t offset, uint64_t bytes, uint32_t tag);
  static void split_cells(Page& page, uint32_t shift);

  Stretch only_stretch_;  // empty once there are pages
  std::vector<std::vector<Page>> chunks_;
  uint32_t background_ = 0;  // the tag of pages that are not there
};

}  // namespace warpcheck::emulator::tasks
