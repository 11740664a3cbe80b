#include "formats/report/observations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "core/text.hpp"
#include "reference/kernel.hpp"

namespace warpcheck {
namespace {

SizeRange hull_of(const SizeRange& one, const SizeRange& other) {
  return {.least = std::min(one.least, other.least), .greatest = std::max(one.greatest, other.greatest)};
}

std::string describe_range(const NamedRange& size) {
  const auto& [least, greatest] = size.range;
  if (least == greatest) return fmt::format("{} {}", size.name, least);
  return fmt::format("{} {} to {}", size.name, least, greatest);
}

// The named sizes. Without any, the largest input is taken as rows along its last axis.
void count_shape(const Kernel& kernel, const Case& test_case, const std::optional<Sizes>& sizes, ShapeCounts& counts) {
  const bool is_first = counts.names.empty();
  thread_local Shape values;  // keeps its room from case to case
  values.clear();
  if (sizes) {
    if (is_first && sizes->leading) counts.names = {"..."};
    if (sizes->leading) values.push_back(element_count(*sizes->leading));
    for (const std::string& name : kernel.contract.signature->names()) {
      if (is_first) counts.names.push_back(name);
      values.push_back(sizes->named.at(name));
    }
  } else {
    const int64_t elements = test_case.largest_input();
    const auto largest =
        std::ranges::find_if(test_case.inputs, [&](const Slot& input) { return input && input->size() == elements; });
    if (largest == test_case.inputs.end()) return;
    if (is_first) counts.names = {"rows", "last axis"};
    const Shape& shape = (*largest)->shape;
    const int64_t length = shape.empty() ? 1 : shape.back();
    const Shape rows(shape.begin(), shape.empty() ? shape.end() : shape.end() - 1);
    values.push_back(element_count(rows));
    values.push_back(length);
  }
  counts.add(values);
}

}  // namespace

void ShapeCounts::add(Shape& sizes) {
  for (int64_t& size : sizes)
    size = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(size, 0))));
  if (sizes.size() == names.size()) ++cases[sizes];
}

ShapeCounts& ShapeCounts::operator+=(const ShapeCounts& other) {
  if (names.empty()) names = other.names;
  if (names != other.names) return *this;
  for (const auto& [sizes, count] : other.cases) cases[sizes] += count;
  return *this;
}

void Observations::add(const Kernel& kernel, const Case& test_case, const Outcome& outcome) {
  if (!outcome.suppressed.empty()) add_suppressed(outcome.suppressed);
  for (const Finding& finding : outcome.harmless) add_harmless(finding);
  if (!has_run(outcome)) return;
  const bool has_names = kernel.contract.signature && !kernel.contract.signature->names().empty();
  const std::optional<Sizes> of_case = has_names ? kernel.sizes_of(test_case) : std::nullopt;
  count_shape(kernel, test_case, of_case, shapes);
  if (outcome.verdict != Verdict::Pass) return;
  if (std::ranges::any_of(test_case.inputs, &Slot::has_value)) {
    const int64_t elements = test_case.largest_input();
    add_largest_input({elements, elements});
  }
  if (!of_case) return;
  for (const std::string& name : kernel.contract.signature->names()) {
    const int64_t size = of_case->named.at(name);
    add_size(name, {size, size}, declared_limit(kernel.contract, name));
  }
}

void Observations::add_size(const std::string& name, const SizeRange& range, std::optional<int64_t> limit) {
  const auto known = std::ranges::find(sizes, name, &NamedRange::name);
  if (known == sizes.end()) {
    sizes.push_back({name, range, limit});
  } else {
    known->range = hull_of(known->range, range);
  }
}

void Observations::add_largest_input(const SizeRange& range) {
  largest_input = hull_of(largest_input.value_or(range), range);
}

void Observations::add_harmless(const Finding& finding) {
  const bool is_known = std::ranges::count(harmless, finding.identity(), &Finding::identity) != 0;
  if (!is_known) harmless.push_back(finding);
}

void Observations::add_suppressed(const std::vector<int64_t>& faults) {
  suppressed.resize(std::max(suppressed.size(), faults.size()));
  for (size_t i = 0; i < faults.size(); ++i) suppressed[i] += faults[i];
}

Observations& Observations::operator+=(const Observations& other) {
  for (const NamedRange& size : other.sizes) add_size(size.name, size.range, size.limit);
  if (other.largest_input) add_largest_input(*other.largest_input);
  for (const Finding& finding : other.harmless) add_harmless(finding);
  add_suppressed(other.suppressed);
  shapes += other.shapes;
  reach += other.reach;
  for (const size_t point : other.points_run) {
    if (std::ranges::count(points_run, point) == 0) points_run.push_back(point);
  }
  return *this;
}

std::string Observations::describe_sizes() const {
  std::vector<std::string> ranges;
  for (const NamedRange& size : sizes) ranges.push_back(describe_range(size));
  std::vector<std::string> parts;
  if (!ranges.empty()) parts.push_back(join(ranges, ", "));
  if (largest_input) parts.push_back("inputs of up to " + count_of(largest_input->greatest, "element"));
  return parts.empty() ? "" : "Sizes that passed: " + join(parts, "; ") + '.';
}

}  // namespace warpcheck
