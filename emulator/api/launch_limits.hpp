// Which launches CUDA refuses on an architecture, and how many blocks it keeps resident.
#pragma once

#include <cuda_runtime_api.h>

#include <optional>

#include "emulator/api/arguments.hpp"
#include "emulator/api/modules.hpp"

namespace warpcheck::emulator {

// All of a launch that decides whether CUDA accepts it.
struct LaunchShape {
  const Program& program;
  Dim3 grid, block;
  uint64_t dynamic_shared_bytes = 0;
};

// Such as "32" or "(4, 2, 1)".
std::string spell_size(const Dim3& size);
// `why` ends the message's sentence.
Refused refuse_launch(const LaunchShape& launch, cudaError_t error, const char* symptom, const std::string& why);

// For one kernel on one architecture.
class LaunchLimits {
 public:
  LaunchLimits(const Architecture& architecture, LoadedKernel& kernel)
      : architecture_(architecture),
        program_(kernel.program()),
        chosen_shared_limit_(kernel.attributes.dynamic_shared_limit),
        carveout_(kernel.attributes.preferred_carveout) {}

  uint64_t max_threads() const;
  uint64_t max_dynamic_shared_bytes() const;
  uint64_t resident_blocks(const LaunchShape& launch) const;

  // What the occupancy calls answer. Unlike a launch, they go by the kernel's preferred carveout.
  uint64_t active_blocks(uint64_t threads, uint64_t dynamic_shared_bytes) const;
  // The most with which active_blocks() is still `blocks`. Nothing if it never is.
  std::optional<uint64_t> available_dynamic_shared_bytes(uint64_t threads, uint64_t blocks) const;

  std::optional<Refused> find_refusal(const LaunchShape& launch) const;
  // What a cooperative launch must meet as well.
  std::optional<Refused> find_cooperative_refusal(const LaunchShape& launch) const;

 private:
  // What one block needs of its multiprocessor's shared memory, and what it takes once that is rounded up.
  uint64_t requested_shared_bytes(uint64_t dynamic_shared_bytes) const;
  uint64_t allocated_shared_bytes(uint64_t dynamic_shared_bytes) const;
  uint64_t blocks_that_fit(uint64_t threads, uint64_t dynamic_shared_bytes, uint64_t shared_capacity) const;

  const Architecture& architecture_;
  const Program& program_;
  std::optional<uint64_t> chosen_shared_limit_;
  std::optional<int> carveout_;
};

}  // namespace warpcheck::emulator
