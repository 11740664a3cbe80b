// Makes one case out of tensor files that were named on a command line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/fixture.hpp"
#include "formats/tensor_file.hpp"

namespace warpcheck {

// FILE, NAME=FILE, or either with :KEY after it to choose one tensor of an archive.
struct TensorOperand {
  std::string input;  // empty if it goes by its place, or by the archive's own names
  Path file;
  std::string key;
};

// Nothing if the word names no tensor file.
std::optional<TensorOperand> parse_tensor_operand(const std::string& word);
// "axis=-1", "axes=[0,2]", "approximate=tanh". Throws Error.
std::pair<std::string, AttributeValue> parse_attribute(const std::string& word);

class TensorInputs {
 public:
  // Reads the files. Throws Error.
  explicit TensorInputs(const std::vector<TensorOperand>& operands);

  // Throws an Error that says how to name the tensors, if they cannot be dealt to this kernel's inputs.
  Fixture fixture_for(const Kernel& kernel) const;
  // The files' names.
  std::string description() const;

 private:
  std::vector<std::pair<TensorOperand, std::vector<StoredTensor>>> sources_;
};

}  // namespace warpcheck
