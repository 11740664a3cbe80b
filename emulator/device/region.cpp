#include "emulator/device/region.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "emulator/device/lane_vector.hpp"
#include "emulator/device/pages.hpp"

namespace warpcheck::emulator {
namespace {

// How many of the word's bytes are not kDefined. A state has three bits.
template <class Word>
int count_undefined(Word states) {
  constexpr auto kLowestBits = static_cast<Word>(0x0101010101010101);
  return std::popcount(static_cast<Word>((states | states >> 1 | states >> 2) & kLowestBits));
}

// Sets the states a word at a time, from `done` on, while whole words are left.
template <class Word>
[[gnu::always_inline]] inline void overwrite_words(uint8_t* states, uint64_t bytes, Shadow state, uint64_t& done,
                                                   uint64_t& were_undefined) {
  for (; done + sizeof(Word) <= bytes; done += sizeof(Word)) {
    Word word;
    std::memcpy(&word, states + done, sizeof(word));
    were_undefined += count_undefined(word);
    word = static_cast<Word>(state * 0x0101010101010101);
    std::memcpy(states + done, &word, sizeof(word));
  }
}

// Returns how many of them were not kDefined.
[[gnu::always_inline]] inline uint64_t overwrite_states(uint8_t* states, uint64_t bytes, Shadow state) {
  uint64_t done = 0;
  uint64_t were_undefined = 0;
  overwrite_words<uint64_t>(states, bytes, state, done, were_undefined);
  overwrite_words<uint32_t>(states, bytes, state, done, were_undefined);
  overwrite_words<uint8_t>(states, bytes, state, done, were_undefined);
  return were_undefined;
}

// The same for kDefined, and a whole number of vectors.
uint64_t define_vectors(uint8_t* states, uint64_t bytes) {
  constexpr uint32_t kLowestBits = 0x01010101;
  constexpr int kTopByte = 24;
  Vector counts{};
  for (uint64_t done = 0; done < bytes; done += sizeof(Vector)) {
    const Vector words = load_vector(states + done);
    const Vector undefined = (words | words >> 1 | words >> 2) & kLowestBits;
    counts += undefined * kLowestBits >> kTopByte;  // the product's top byte is the sum of the four
    store_vector(states + done, splat(kDefined));
  }
  return sum_of(counts);
}

void pass_change_to_whole(Region& region, uint64_t undefined_before) {
  if (region.whole == nullptr) return;
  region.whole->undefined_bytes += region.undefined_bytes - undefined_before;
  if (region.undefined_bytes == 0) region.shadow = std::vector<uint8_t>();
}

}  // namespace

Region& Region::page_at(uint64_t place) const { return pages->page_at(place); }

void Region::reset(uint64_t bytes) {
  refill(bytes);
  attached.clear();
}

void Region::refill(uint64_t bytes) {
  size = bytes;
  undefined_bytes = bytes;
  storage.assign(bytes, kFreshByte);
  shadow.assign(bytes, kNeverWritten);
  data = storage.data();
}

void Region::narrow(uint64_t offset, uint64_t bytes) {
  // The rest can no longer be reached, so it no longer counts as undefined.
  mark(0, offset, kDefined);
  mark(offset + bytes, size - offset - bytes, kDefined);
  if (!shadow.empty()) shadow.erase(shadow.begin(), shadow.begin() + static_cast<int64_t>(offset));
  address += offset;
  data += offset;
  size = bytes;
}

void Region::mark(uint64_t offset, uint64_t bytes, Shadow state) {
  if (bytes == 0 || (undefined_bytes == 0 && state == kDefined)) return;
  if (pages != nullptr) return pages->mark(address + offset, address + offset + bytes, state);
  const uint64_t before = undefined_bytes;
  if (bytes == size && state == kDefined) {
    shadow.clear();
    undefined_bytes = 0;
  } else {
    shadow.resize(size, kDefined);
    undefined_bytes -= overwrite_states(shadow.data() + offset, bytes, state);
    if (state != kDefined) undefined_bytes += bytes;
  }
  pass_change_to_whole(*this, before);
}

void Region::mark_defined(const Access& access) {
  if (undefined_bytes == 0) return;
  const uint64_t before = undefined_bytes;
  uint8_t* const states = shadow.data();
  uint64_t defined = 0;
  if (access.is_contiguous() && access.bytes % 2 == 0) {
    defined = define_vectors(states + access.offsets[0], uint64_t{access.bytes} * kLanes);
  } else if (access.bytes == sizeof(uint32_t)) {
    for (const int lane : Lanes{access.mask})
      defined += overwrite_states(states + access.offsets[lane], sizeof(uint32_t), kDefined);
  } else {
    for (const int lane : Lanes{access.mask})
      defined += overwrite_states(states + access.offsets[lane], access.bytes, kDefined);
  }
  undefined_bytes -= defined;
  pass_change_to_whole(*this, before);
}

ShadowRun Region::run_at(uint64_t offset, uint64_t end) const {
  if (pages != nullptr) return pages->run_at(address + offset, address + end);
  if (undefined_bytes == 0) return {.bytes = end - offset, .state = kDefined};
  const uint8_t* const first = shadow.data() + offset;
  const uint8_t* const past = std::find_if(first, shadow.data() + end, [&](uint8_t state) { return state != *first; });
  return {.bytes = static_cast<uint64_t>(past - first), .state = static_cast<Shadow>(*first)};
}

uint8_t* Region::expose(uint64_t offset, uint64_t bytes) {
  if (pages != nullptr) pages->expose(address + offset, address + offset + bytes);
  return data + offset;
}

void Region::read(uint64_t offset, std::span<uint8_t> bytes) const {
  if (pages != nullptr) return pages->read(address + offset, bytes);
  if (!bytes.empty()) std::memmove(bytes.data(), data + offset, bytes.size());
}

void Region::fill(uint64_t offset, uint64_t bytes, uint8_t value) {
  if (pages == nullptr) {
    std::memset(data + offset, value, bytes);
    return;
  }
  pages->fill(address + offset, address + offset + bytes, value);
  // The host reads such memory without asking.
  if (is_host_address(address)) expose(offset, bytes);
}

void Region::copy_from(uint64_t offset, Region& source, uint64_t source_offset, uint64_t bytes) {
  if (source.pages == nullptr || pages == nullptr) return source.read(source_offset, {expose(offset, bytes), bytes});
  for (uint64_t done = 0; done < bytes;) {
    const uint64_t from = source_offset + done;
    const ShadowRun run = source.run_at(from, source_offset + bytes);
    const uint64_t start = source.address + from;
    if (const std::optional<uint8_t> filler = source.pages->filler_of(start, start + run.bytes)) {
      fill(offset + done, run.bytes, *filler);
    } else if (run.state != kNeverWritten && run.state != kUnknown) {
      pages->spend(run.bytes);
      source.read(from, {expose(offset + done, run.bytes), run.bytes});
    }
    done += run.bytes;
  }
}

std::string Region::describe() const {
  if (whole != nullptr) return whole->describe();
  if (element_bytes != 0) return name;
  switch (space) {
    case Space::Shared: return name.empty() ? "dynamic shared memory" : fmt::format("shared '{}'", name);
    case Space::Local: return "local memory";
    case Space::Param: return "the kernel's parameters";
    default: return name.empty() ? "an allocation" : fmt::format("'{}'", name);
  }
}

std::string Region::describe(int64_t offset) const {
  if (whole != nullptr) return whole->describe(offset + static_cast<int64_t>(offset_in_allocation()));
  if (space == Space::Local) return describe();
  if (element_bytes != 0 && offset % element_bytes == 0) return fmt::format("{}[{}]", name, offset / element_bytes);
  return fmt::format("byte {} of {}", offset, describe());
}

}  // namespace warpcheck::emulator
