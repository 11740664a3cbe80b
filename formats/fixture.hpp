// Saved cases. docs/fixtures.md defines the format.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "formats/files.hpp"
#include "reference/kernel.hpp"

namespace warpcheck {

inline constexpr int64_t kFixtureVersion = 1;

struct NamedTensor {
  std::string name;
  Tensor tensor;
  Stated stated = {};  // for an output
};

// A case as a file holds it. It belongs to an operator, not to a kernel.
struct Fixture {
  std::string file;
  std::string name;
  std::string op;  // empty if the file names none
  AttributeMap attributes;
  std::vector<NamedTensor> inputs;
  std::vector<NamedTensor> outputs;
  uint64_t schedule = 0;
  std::optional<std::string> skip_reason;
  bool checks_nan_inf = false;  // it was saved for a nan-inf finding
  AttributeMap provenance;      // written, and not read back

  // Such as "neg.json, case 'vector'".
  std::string where() const { return file + ", case '" + name + "'"; }
};

// Throws an Error that names the file, the case and the field.
std::vector<Fixture> parse_fixtures(std::string_view text, const std::string& file);
std::string format_fixture(const Fixture& fixture);

// A fixture's case for one kernel, with what the fixture says of each output.
struct Trial {
  Case test_case;
  std::vector<Stated> stated;
};

// Matches tensors by name, and gives the case or why the kernel does not admit it. Throws an Error for a fixture that
// no kernel of that operator could run.
std::variant<Trial, std::string> trial_for(const Fixture& fixture, const Kernel& kernel);
// The same against the operator alone, which gives the outputs' shapes if they fit.
Trial trial_for(const Fixture& fixture, const Operator& op);

// Its name is a hash of what the kernel is given.
Fixture fixture_of(const Case& test_case, const Kernel& kernel);

}  // namespace warpcheck
