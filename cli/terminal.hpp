// What a person reads. Users' names and messages pass through here as plain text, never as escape sequences.
#pragma once

#include <string>

#include "cli/arguments.hpp"

namespace warpcheck {

// The kernel's verdict and its findings.
void print_kernel(const KernelReport& report, const Arguments& arguments);
void print_skipped(const Report& report, const Arguments& arguments);
void print_summary(const Report& report, const Arguments& arguments);
void print_line(const std::string& text);
void print_error(const std::string& message);

bool is_on_github();
// The only text that GitHub Actions may take as commands.
void print_workflow_commands(const std::string& commands);

}  // namespace warpcheck
