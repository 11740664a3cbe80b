// Saved cases. docs/fixtures.md defines the format.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/finding.hpp"
#include "formats/files.hpp"
#include "reference/kernel.hpp"

namespace warpcheck {

inline constexpr int64_t kFixtureVersion = 1;

struct NamedTensor {
  std::string name;
  Tensor tensor;
  Stated stated = {};           // for an output
  std::string overwrites = {};  // the input whose buffer an output shares
};

// A failure that is known, and is not yet mended.
struct ExpectedFailure {
  std::string kernel;
  std::optional<FindingKind> kind;  // a failure of another kind is still a finding
  std::string reason;

  bool operator==(const ExpectedFailure&) const = default;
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
  AttributeMap provenance;      // only its texts are read back
  std::vector<ExpectedFailure> expected_failures;

  // Such as "neg.json, case 'vector'". Tensor files make a case with no name.
  std::string where() const { return name.empty() ? file : file + ", case '" + name + "'"; }
};

// Throws an Error that names the file, the case and the field.
// `room` is how many bytes its tensors may take in all.
std::vector<Fixture> parse_fixtures(std::string_view text, const std::string& file, uint64_t room = kMaxFileBytes);
std::string format_fixture(const Fixture& fixture);
// Cases of one operator, one to a line.
std::string format_fixtures(const std::vector<Fixture>& fixtures);
std::string format_expected_failures(const std::vector<ExpectedFailure>& failures);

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
