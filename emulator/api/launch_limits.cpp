#include "emulator/api/launch_limits.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "emulator/api/arguments.hpp"
#include "emulator/device/diagnostic.hpp"

namespace warpcheck::emulator {
namespace {

// The host's line is not in the PTX, so a refused launch is placed at the kernel's first line.
ptx::SourceLine first_own_line(const Program& program) {
  const auto own = std::find_if(program.code.begin() + program.entry, program.code.end(),
                                [](const Instruction& instruction) { return !instruction.source.in_library; });
  return own == program.code.end() ? ptx::SourceLine{} : own->source;
}

bool exceeds(uint64_t value, int limit) { return value > static_cast<uint64_t>(limit); }

// A multiprocessor's shared memory takes one of a few sizes, up to all that it has. The rest is cache.
uint64_t carveout_that_holds(uint64_t bytes) {
  for (const uint64_t kibibytes : {8, 16, 32, 64, 100, 132, 164, 196}) {
    if (bytes <= kibibytes << 10) return kibibytes << 10;
  }
  return UINT64_MAX;
}

}  // namespace

std::string spell_size(const Dim3& size) {
  if (size.y == 1 && size.z == 1) return std::to_string(size.x);
  return fmt::format("({}, {}, {})", size.x, size.y, size.z);
}

Refused refuse_launch(const LaunchShape& launch, cudaError_t error, const char* symptom, const std::string& why) {
  const Program& program = launch.program;
  const std::string message = fmt::format("CUDA refuses the launch {}<<<{}, {}>>>: {}.", program.name,
                                          spell_size(launch.grid), spell_size(launch.block), why);
  Fault fault = fault_at(program, first_own_line(program), FaultKind::LaunchError, message);
  fault.symptom = symptom;
  return {error, fault};
}

uint64_t LaunchLimits::max_threads() const {
  const uint64_t of_device = architecture_.max_threads_per_block;
  const uint64_t of_kernel = program_.kernel->max_threads;
  return of_kernel == 0 ? of_device : std::min(of_kernel, of_device);
}

uint64_t LaunchLimits::max_dynamic_shared_bytes() const {
  const uint64_t total = architecture_.shared_bytes_per_block;
  return chosen_shared_limit_.value_or(total - std::min(program_.static_shared_bytes, total));
}

uint64_t LaunchLimits::requested_shared_bytes(uint64_t dynamic_shared_bytes) const {
  return program_.static_shared_bytes + dynamic_shared_bytes + architecture_.reserved_shared_bytes_per_block;
}

uint64_t LaunchLimits::allocated_shared_bytes(uint64_t dynamic_shared_bytes) const {
  return round_up_to(requested_shared_bytes(dynamic_shared_bytes), architecture_.shared_allocation_unit);
}

uint64_t LaunchLimits::blocks_that_fit(uint64_t threads, uint64_t dynamic_shared_bytes,
                                       uint64_t shared_capacity) const {
  const uint64_t warps = std::max<uint64_t>((threads + kLanes - 1) / kLanes, 1);
  const uint64_t by_count = architecture_.blocks_per_multiprocessor;
  const uint64_t by_warps = architecture_.threads_per_multiprocessor / kLanes / warps;
  const uint64_t by_shared_memory = shared_capacity / allocated_shared_bytes(dynamic_shared_bytes);
  return std::min({by_count, by_warps, by_shared_memory});
}

uint64_t LaunchLimits::resident_blocks(const LaunchShape& launch) const {
  const uint64_t capacity = architecture_.shared_bytes_per_multiprocessor;
  return architecture_.multiprocessors * blocks_that_fit(launch.block.count(), launch.dynamic_shared_bytes, capacity);
}

uint64_t LaunchLimits::active_blocks(uint64_t threads, uint64_t dynamic_shared_bytes) const {
  if (exceeds(threads, architecture_.max_threads_per_block) || dynamic_shared_bytes > max_dynamic_shared_bytes())
    return 0;
  const uint64_t all = architecture_.shared_bytes_per_multiprocessor;
  const uint64_t preferred = all * carveout_.value_or(cudaSharedmemCarveoutMaxShared) / cudaSharedmemCarveoutMaxShared;
  const uint64_t wanted = std::max(preferred, allocated_shared_bytes(dynamic_shared_bytes));
  return blocks_that_fit(threads, dynamic_shared_bytes, std::min(carveout_that_holds(wanted), all));
}

std::optional<uint64_t> LaunchLimits::available_dynamic_shared_bytes(uint64_t threads, uint64_t blocks) const {
  // More shared memory can mean a larger carveout and so more blocks, which rules out a bisection.
  const uint64_t unit = architecture_.shared_allocation_unit;
  uint64_t bytes = max_dynamic_shared_bytes();
  while (active_blocks(threads, bytes) < blocks) {
    const uint64_t in_last_unit = unit - (allocated_shared_bytes(bytes) - requested_shared_bytes(bytes));
    if (bytes < in_last_unit) return std::nullopt;
    bytes -= in_last_unit;
  }
  return bytes;
}

std::optional<Refused> LaunchLimits::find_refusal(const LaunchShape& launch) const {
  const Dim3& grid = launch.grid;
  const Dim3& block = launch.block;
  if (std::min({grid.x, grid.y, grid.z, block.x, block.y, block.z}) == 0) {
    return refuse_launch(launch, cudaErrorInvalidConfiguration, "empty", "a grid or a block cannot be empty");
  }
  if (exceeds(grid.x, architecture_.max_grid_x) || exceeds(std::max(grid.y, grid.z), architecture_.max_grid_yz)) {
    return refuse_launch(
        launch, cudaErrorInvalidConfiguration, "grid",
        fmt::format("a grid is at most {0} by {1} by {1}", architecture_.max_grid_x, architecture_.max_grid_yz));
  }
  if (exceeds(std::max(block.x, block.y), architecture_.max_threads_per_block) ||
      exceeds(block.z, architecture_.max_block_z) || block.count() > max_threads()) {
    return refuse_launch(
        launch, cudaErrorInvalidConfiguration, "block",
        fmt::format("its block is at most {} threads, and {} deep", max_threads(), architecture_.max_block_z));
  }
  const std::vector<uint64_t>& required = program_.kernel->required_threads;
  if (!required.empty() && required != std::vector<uint64_t>{block.x, block.y, block.z}) {
    return refuse_launch(launch, cudaErrorInvalidConfiguration, "block", "the kernel requires another block size");
  }
  if (exceeds(program_.static_shared_bytes, architecture_.shared_bytes_per_block) ||
      launch.dynamic_shared_bytes > max_dynamic_shared_bytes()) {
    return refuse_launch(
        launch, cudaErrorInvalidValue, "shared",
        fmt::format("it asks for {} bytes of dynamic shared memory, and beside its {} static bytes the limit is {}",
                    launch.dynamic_shared_bytes, program_.static_shared_bytes, max_dynamic_shared_bytes()));
  }
  return std::nullopt;
}

std::optional<Refused> LaunchLimits::find_cooperative_refusal(const LaunchShape& launch) const {
  const uint64_t resident = resident_blocks(launch);
  if (launch.grid.count() <= resident) return std::nullopt;
  return refuse_launch(launch, cudaErrorCooperativeLaunchTooLarge, "cooperative",
                       fmt::format("only {} of its blocks can be resident at once", resident));
}

}  // namespace warpcheck::emulator
