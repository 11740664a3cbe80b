#include "emulator/api/cluster_limits.hpp"

#include "emulator/api/launch_limits.hpp"

namespace warpcheck::emulator {
namespace {

bool is_same_size(const Dim3& a, const Dim3& b) { return a.x == b.x && a.y == b.y && a.z == b.z; }

}  // namespace

std::optional<Dim3> required_cluster(LoadedKernel& kernel) {
  const std::vector<uint64_t>& compiled = kernel.program().kernel->required_cluster;
  if (!compiled.empty()) {
    return Dim3{static_cast<uint32_t>(compiled[0]), static_cast<uint32_t>(compiled[1]),
                static_cast<uint32_t>(compiled[2])};
  }
  const Dim3& chosen = kernel.attributes.required_cluster;
  return chosen.count() != 0 ? std::optional(chosen) : std::nullopt;
}

std::optional<Dim3> cluster_of(const KernelCall& call) {
  return call.cluster ? call.cluster : required_cluster(*call.kernel);
}

bool has_cluster(const KernelCall& call) {
  LoadedKernel& kernel = *call.kernel;
  return call.cluster || !kernel.program().kernel->required_cluster.empty() ||
         kernel.attributes.required_cluster.count() != 0;
}

uint64_t max_cluster_blocks(const Architecture& architecture, LoadedKernel& kernel) {
  const uint64_t of_device = kernel.attributes.allows_large_clusters ? architecture.opt_in_max_cluster_blocks
                                                                     : architecture.max_cluster_blocks;
  const uint64_t of_kernel = kernel.program().kernel->max_cluster_blocks;
  return of_kernel == 0 ? of_device : std::min(of_kernel, of_device);
}

std::string objection_to_cluster(const Architecture& architecture, const KernelCall& call) {
  if (!has_cluster(call)) {
    if (call.kernel->program().kernel->needs_cluster) return "the kernel needs a cluster size";
    return {};
  }
  const std::optional<Dim3> cluster = cluster_of(call);
  if (architecture.max_cluster_blocks == 0) {
    if (cluster->count() == 1) return "";
    throw Unsupported(fmt::format("thread block clusters on {}; choose --arch sm_90", architecture.name));
  }
  const std::string size = spell_size(*cluster);
  const std::optional<Dim3> required = required_cluster(*call.kernel);
  if (required && !is_same_size(*required, *cluster))
    return fmt::format("it asks for clusters of {} blocks, and the kernel requires {}", size, spell_size(*required));
  if (cluster->count() == 0) return "a cluster cannot be empty";
  if (call.grid.x % cluster->x != 0 || call.grid.y % cluster->y != 0 || call.grid.z % cluster->z != 0)
    return fmt::format("its grid is not a multiple of its cluster of {} blocks", size);
  const uint64_t most = max_cluster_blocks(architecture, *call.kernel);
  if (cluster->count() <= most) return "";
  const bool could_opt_in = !call.kernel->attributes.allows_large_clusters &&
                            cluster->count() <= static_cast<uint64_t>(architecture.opt_in_max_cluster_blocks) &&
                            call.kernel->program().kernel->max_cluster_blocks == 0;
  return fmt::format("it asks for clusters of {} blocks, and the most is {}{}", size, most,
                     could_opt_in ? " without cudaFuncAttributeNonPortableClusterSizeAllowed" : "");
}

}  // namespace warpcheck::emulator
