// Lets a harness reach its labelled buffers in ways that the CUDA runtime cannot: where they are too large to copy,
// where a sampled launch has left parts of them unknown, or where the runtime's checks would cost more than the case.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "emulator/control.hpp"

namespace warpcheck::emulator {

struct ByteRun {
  enum class State : uint8_t { Defined, Unwritten, Undefined, Unknown };

  uint64_t offset = 0;
  uint64_t bytes = 0;
  State state = State::Defined;
};

struct NewBuffer {
  uint64_t offset;  // past the start of its allocation
  uint64_t bytes;
  int element_bytes;
  const std::string& name;
  Role role;
  const uint8_t* contents;  // null to leave it unwritten
};

// `data` is the address that the buffer was labelled with. Like Control::begin() and label(), these take no lock: they
// are for the time between a launcher's calls, when no other thread is in the runtime.
class BufferControl {
 public:
  // These two do for a small buffer what cudaMalloc, cudaMemcpy, Control::label() and cudaFree would. Each leaves what
  // is unusual to those calls: it then does nothing, and gives null or false.
  virtual void* try_add(const NewBuffer& buffer) = 0;
  virtual bool try_release(void* data) = 0;

  // Makes all of it defined. If it is large, the source is asked only for what is touched.
  virtual void supply(const void* data, ByteSource source) = 0;
  // All of it, in order. A page that a kernel has touched starts a run of its own.
  virtual std::vector<ByteRun> runs(const void* data) const = 0;
  virtual bool is_all_defined(const void* data) const = 0;
  virtual void read(const void* data, uint64_t offset, std::span<uint8_t> bytes) const = 0;
  // Whether a run has needed what an earlier, sampled one left unknown. Only a new process mends that.
  virtual bool is_spoiled() const = 0;
  // Whether an allocation has failed since Control::begin(), for want of room.
  virtual bool has_run_out() const = 0;

 protected:
  ~BufferControl() = default;
};

// For tensors of billions of elements: the corners of each grid and its middle, and more blocks only if they are cheap.
inline void sample_as_large(Settings& settings) {
  settings.sampling = {.budget = 40'000, .least_blocks = 8};
  settings.skips_turns = true;
  settings.checks_races_in_pages = false;
}

using BufferControlEntry = BufferControl* (*)();
inline constexpr const char* kBufferControlEntry = "warpcheck_emulator_buffers";

}  // namespace warpcheck::emulator
