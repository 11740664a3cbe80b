// Which clusters CUDA refuses, and how many it keeps resident.
#pragma once

#include "emulator/api/launch.hpp"

namespace warpcheck::emulator {

// What the kernel's code or attributes require, if anything.
std::optional<Dim3> required_cluster(LoadedKernel& kernel);
// That, or else what the launch names.
std::optional<Dim3> cluster_of(const KernelCall& call);
// Whether that gives anything. Most launches have no clusters, and this is far cheaper to ask.
bool has_cluster(const KernelCall& call);
uint64_t max_cluster_blocks(const Architecture& architecture, LoadedKernel& kernel);

// Why the launch is refused, as the end of a sentence; empty if it is not. Throws Unsupported.
std::string objection_to_cluster(const Architecture& architecture, const KernelCall& call);

}  // namespace warpcheck::emulator
