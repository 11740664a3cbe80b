// What one kernel's cases showed beside their verdicts: the sizes that passed, and the faults that failed no case.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/case.hpp"
#include "core/finding.hpp"
#include "core/reach.hpp"

namespace warpcheck {

class Kernel;

struct SizeRange {
  int64_t least = 0;
  int64_t greatest = 0;

  bool operator==(const SizeRange&) const = default;
};

struct NamedRange {
  std::string name;
  SizeRange range;
  std::optional<int64_t> limit = {};  // the greatest that the contract admits, if it says

  void fields(auto& visit) { visit(name, range, limit); }
};

// How many cases ran at each combination of sizes, with each size rounded down to a power of two.
struct ShapeCounts {
  std::vector<std::string> names = {};
  std::map<Shape, int64_t> cases = {};

  // Rounds them.
  void add(Shape& sizes);
  ShapeCounts& operator+=(const ShapeCounts& other);

  void fields(auto& visit) { visit(names, cases); }
};

struct Observations {
  std::vector<NamedRange> sizes = {};           // of the cases that passed, in the signature's order
  std::optional<SizeRange> largest_input = {};  // of those too, in elements; nothing if there are no inputs
  std::vector<Finding> harmless = {};           // one for each identity
  std::vector<int64_t> suppressed = {};         // faults, for each of the run's suppressions
  ShapeCounts shapes = {};
  Reach reach = {};
  std::vector<size_t> points_run = {};  // of a search's plan, until its reach is made from them

  void add(const Kernel& kernel, const Case& test_case, const Outcome& outcome);
  void add_size(const std::string& name, const SizeRange& range, std::optional<int64_t> limit = {});
  void add_largest_input(const SizeRange& range);
  void add_harmless(const Finding& finding);
  void add_suppressed(const std::vector<int64_t>& faults);
  Observations& operator+=(const Observations& other);

  // Such as "Sizes that passed: rows 0 to 257, d 64; inputs of up to 16448 elements." Empty if none did.
  std::string describe_sizes() const;

  void fields(auto& visit) { visit(sizes, largest_input, harmless, suppressed, shapes, reach, points_run); }
};

}  // namespace warpcheck
