#include "worker/protocol/shared_state.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <system_error>

#include "core/wire.hpp"

namespace warpcheck {
namespace {

// A worker also holds a case's tensors on the host, on the device and in the device's shadow, and the oracle's results.
// So one that takes more than this share of its address space cannot be run anyway.
constexpr size_t kSharesOfAddressSpace = 4;

size_t bytes_to_map() {
  static const size_t bytes = [] {
    rlimit limit{.rlim_cur = RLIM_INFINITY, .rlim_max = RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    return std::min<size_t>(SharedState::kBytes, limit.rlim_cur / kSharesOfAddressSpace);
  }();
  return bytes;
}

void* checked_mapping(void* memory) {
  if (memory == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "cannot share memory with a worker");
  return memory;
}

SharedState& map_bytes(int descriptor, size_t bytes) {
  void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, descriptor, 0);
  return *static_cast<SharedState*>(checked_mapping(memory));
}

// Packs straight into the shared memory, so that a large case is copied only once.
struct CaseSink {
  char* start;
  size_t room = bytes_to_map() - sizeof(SharedState);
  size_t used = 0;

  bool has_overflowed() const { return used > room; }

  void append(const char* bytes, size_t count) {
    const size_t offset = used;
    used += count;
    if (!has_overflowed()) std::memcpy(start + offset, bytes, count);
  }
};

}  // namespace

SharedState& SharedState::map(int descriptor) { return map_bytes(descriptor, bytes_to_map()); }

void SharedState::unmap(SharedState& shared) { munmap(&shared, bytes_to_map()); }

SharedState& SharedState::map_to_watch(int descriptor) { return map_bytes(descriptor, sizeof(SharedState)); }

void SharedState::unmap_watched(SharedState& shared) { munmap(&shared, sizeof(SharedState)); }

// Inlined, most copies have a constant size, and are one instruction.
[[gnu::flatten]] void SharedState::publish_case(const Case& test_case) {
  // The process may be killed at any point, and must then leave no case that is half written.
  withdraw_case();
  std::atomic_signal_fence(std::memory_order_seq_cst);
  CaseSink sink{.start = reinterpret_cast<char*>(this + 1)};
  pack(sink, test_case);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  case_bytes_ = sink.has_overflowed() ? 0 : sink.used;
}

std::optional<Case> SharedState::published_case() const {
  if (case_bytes_ == 0) return std::nullopt;
  // With an old size of 0, mremap maps the same memory once more, here as far as the case reaches.
  const size_t bytes = sizeof(SharedState) + case_bytes_;
  void* const whole = checked_mapping(mremap(const_cast<SharedState*>(this), 0, bytes, MREMAP_MAYMOVE));
  const auto unmap_whole = [bytes](void* memory) { munmap(memory, bytes); };
  const std::unique_ptr<void, decltype(unmap_whole)> mapping(whole, unmap_whole);
  return unpack<Case>({static_cast<const char*>(whole) + sizeof(SharedState), case_bytes_});
}

}  // namespace warpcheck
