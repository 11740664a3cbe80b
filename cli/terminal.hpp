// What a person reads.
#pragma once

#include <string>

#include "cli/arguments.hpp"

namespace warpcheck {

// The kernel's verdict and its findings. `kernel` is null for a whole program.
void print_kernel(const KernelReport& report, const Kernel* kernel, const Arguments& arguments);
void print_skipped(const Report& report);
void print_summary(const Report& report, const Arguments& arguments);
void print_error(const std::string& message);

}  // namespace warpcheck
