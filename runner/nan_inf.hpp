// The check that needs no oracle: finite inputs should not give a NaN or an Inf.
#pragma once

#include <string>
#include <vector>

#include "core/finding.hpp"
#include "reference/kernel.hpp"

namespace warpcheck {

struct NanInfCheck {
  enum class Mode : uint8_t { Off, FromFiniteInputs, FromAnyInputs };
  Mode mode = Mode::Off;
  std::vector<std::string> skipped_ops;
  std::vector<std::string> skipped_roles;
  std::vector<std::string> skipped_tensors;  // "op:tensor"

  void fields(auto& visit) { visit(mode, skipped_ops, skipped_roles, skipped_tensors); }
};

// Makes the outcome a nan-inf finding, or counts the outputs that it is told to skip.
void check_nan_inf(const NanInfCheck& check, const Kernel& kernel, const Case& test_case,
                   const std::vector<Slot>& outputs, Outcome& outcome);

}  // namespace warpcheck
