// RapidCheck's RC_PARAMS variable, as it applies to `warpcheck test`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace warpcheck {

struct RapidCheckParameters {
  std::optional<uint64_t> seed;
  std::optional<int64_t> cases;  // max_success
  std::optional<int> size;       // max_size
  bool shrinks = true;
  bool is_verbose = false;
};

// Throws Error.
RapidCheckParameters parse_rc_params(const std::string& text);

}  // namespace warpcheck
