// A contract's own functions: .setup, .prepare, .where, .reference and .check. An exception from one is an Error.
#pragma once

#include <optional>
#include <vector>

#include "reference/expected.hpp"
#include "reference/input_rules.hpp"
#include "runner/binding/invocation.hpp"
#include "runner/binding/kernel_source.hpp"
#include "runner/progress.hpp"

namespace warpcheck {

class Callbacks {
 public:
  Callbacks(const Kernel& kernel, const std::vector<ClauseCallback>& callbacks, Progress& progress);

  bool has_prepare() const { return !prepare_.empty(); }
  bool has_where() const { return !where_.empty(); }
  bool has_reference() const { return !reference_.empty(); }
  bool has_check() const { return !check_.empty(); }

  void set_up() const;
  void prepare(Case& test_case) const;
  bool admits(const Case& test_case) const;
  // Only for a kernel with a .reference.
  std::vector<Expected> reference(const Case& test_case) const;
  // Runs it once, to see what it reads of the padded inputs. Nothing if it throws.
  std::optional<WatchedRun> watch_reference(const Case& test_case) const;
  // Why a .check rejects the outputs.
  std::optional<std::string> check(const Case& test_case, const std::vector<Slot>& outputs) const;

 private:
  using List = std::vector<ClauseCallback>;

  // Whether the function accepts.
  bool call(Invocation& invocation, const ClauseCallback& function, const Case& test_case) const;
  std::vector<Expected> reference_once(const Case& test_case) const;

  const Kernel& kernel_;
  Progress& progress_;
  List setup_, prepare_, where_, reference_, check_;
  List watchers_;  // of `.padded`, if the source can tell what a reference reads
};

}  // namespace warpcheck
