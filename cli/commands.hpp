// Each returns the exit status, or throws Error or Unavailable.
#pragma once

#include "cli/arguments.hpp"

namespace warpcheck {

// test, fuzz, replay, minimize and trace.
int check_command(Arguments arguments);
int run_command(const Arguments& arguments);
int list_command(Arguments arguments);
int ops_command(const Arguments& arguments);
int doctor_command();

}  // namespace warpcheck
