// The domains of inputs with structure, and the layouts that leave room for them.
#include "reference/structure.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reference/scales.hpp"

namespace warpcheck {
namespace {

std::optional<std::string> offsets_layout_refusal(const Domain& domain, const Tensor& tensor, int64_t total) {
  if (domain.lo > 0 || domain.hi < total) return fmt::format("cannot hold both 0 and {}", total);
  const int64_t length = row_length(tensor.shape);
  if (length == 0) return "has no place for its first offset";
  if (length == 1 && total != 0 && tensor.size() != 0)
    return fmt::format("has no sequence, so it cannot end at {}", total);
  return std::nullopt;
}

std::optional<std::string> room_refusal(const Kernel& kernel, size_t input, const Tensor& tensor, const Sizes& sizes) {
  const std::optional<Domain> domain = domain_of(kernel, input, sizes);
  if (!domain) return "has a limit that is no whole number at these sizes";
  if (domain->is_offsets()) {
    if (auto why = offsets_layout_refusal(*domain, tensor, domain->structure.size.evaluate(sizes).value())) return why;
  }
  if (shortfall(*domain, tensor.shape) == 0) return std::nullopt;
  if (domain->count() == 0) return "has elements, but no value that they may hold";
  // Only the elements that are read need differ.
  if (is_padded(kernel, input) && !domain->is_offsets()) return std::nullopt;
  return fmt::format("needs {} different values, and there are only {}", distinct_run(*domain, tensor.shape),
                     domain->count());
}

bool is_crowded(const Domain& domain, const Tensor& tensor) {
  const int64_t run = distinct_run(domain, tensor.shape);
  const int64_t count = tensor.size();
  int64_t within_domain = 0;
  for (int64_t i = 0; i < count && within_domain <= domain.count(); ++i) {
    if (i % run == 0) within_domain = 0;
    if (domain.holds(tensor.integer(i))) ++within_domain;
  }
  return within_domain > domain.count();
}

}  // namespace

bool has_structure(const Kernel& kernel) {
  return std::ranges::any_of(kernel.contract.structures, &Structure::is_stated);
}

bool admits_any_values(const Kernel& kernel) {
  const Contract& contract = kernel.contract;
  return !has_structure(kernel) && std::ranges::all_of(contract.values, &ValueLimit::is_open) &&
         std::ranges::all_of(contract.scales, &std::vector<ScaleField>::empty);
}

const Structure& structure_of(const Kernel& kernel, size_t input) {
  static const Structure none;
  const Argument& argument = kernel.inputs[input];
  return argument.is_present() ? kernel.contract.structures[argument.parameter] : none;
}

bool is_padded(const Kernel& kernel, size_t input) {
  return kernel.contract.padded.contains(kernel.inputs[input].parameter);
}

const ShapePattern& pattern_of(const Kernel& kernel, size_t input) {
  const auto before = std::span(kernel.inputs).first(input);
  return kernel.contract.signature->inputs()[std::ranges::count_if(before, &Argument::is_present)];
}

bool shapes_a_structure(const Kernel& kernel, const std::string& name) {
  if (name.empty()) return false;
  const auto is_about_name = [&](const SizeExpression& size) { return mentions(size, name); };
  for (size_t i = 0; i < kernel.inputs.size(); ++i) {
    const Structure& structure = structure_of(kernel, i);
    if (!structure.is_stated()) continue;
    if (is_about_name(structure.size) || std::ranges::any_of(pattern_of(kernel, i).axes, is_about_name)) return true;
  }
  return false;
}

Sizes named_sizes_of(const Kernel& kernel, const Case& test_case) {
  return kernel.sizes_of(test_case).value_or(Sizes{});
}

std::optional<Domain> domain_of(const Kernel& kernel, size_t input, const Sizes& sizes) {
  const Structure& structure = structure_of(kernel, input);
  if (!structure.is_stated()) return std::nullopt;
  const DType type = kernel.inputs[input].dtype;
  const ValueLimit& limit = kernel.contract.values[kernel.inputs[input].parameter];
  Domain domain{.structure = structure,
                .lo = limit.bounded ? integer_of(type, limit.lo) : least(type),
                .hi = limit.bounded ? integer_of(type, limit.hi) : greatest(type)};
  if (structure.kind == Structure::Kind::None) return domain;

  const std::optional<int64_t> lowest = structure.least.evaluate(sizes);
  const std::optional<int64_t> size = structure.size.evaluate(sizes);
  if (!lowest || !size) return std::nullopt;
  const Integer highest = structure.kind == Structure::Kind::Indices ? Integer{*size} - 1 : *size;
  domain.lo = std::max<Integer>({domain.lo, *lowest, 0});
  domain.hi = std::min(domain.hi, highest);
  return domain;
}

int64_t distinct_run(const Domain& domain, const Shape& shape) {
  if (!domain.is_distinct()) return 1;
  // Every row of offsets starts at 0.
  const bool is_by_row = domain.structure.distinct == Structure::Distinct::InRows || domain.is_offsets();
  return is_by_row ? row_length(shape) : element_count(shape);
}

Integer shortfall(const Domain& domain, const Shape& shape) {
  if (element_count(shape) == 0 || !domain.structure.sentinels.empty()) return 0;
  return std::max<Integer>(distinct_run(domain, shape) - domain.count(), 0);
}

bool has_crowded_input(const Kernel& kernel, const Case& test_case) {
  for (size_t i = 0; i < kernel.inputs.size(); ++i) {
    if (!is_padded(kernel, i)) continue;
    const Tensor& tensor = test_case.input(i);
    const std::optional<Domain> domain = domain_of(kernel, i, named_sizes_of(kernel, test_case));
    if (domain && shortfall(*domain, tensor.shape) != 0 && is_crowded(*domain, tensor)) return true;
  }
  return false;
}

std::optional<std::string> structure_layout_refusal(const Kernel& kernel, const Case& test_case) {
  if (admits_any_values(kernel)) return std::nullopt;
  if (auto why = blocks_refusal(kernel, test_case)) return why;
  if (!has_structure(kernel)) return std::nullopt;
  const Sizes sizes = named_sizes_of(kernel, test_case);
  for (size_t i = 0; i < kernel.inputs.size(); ++i) {
    const Structure& structure = structure_of(kernel, i);
    if (!structure.is_stated()) continue;
    const Tensor& tensor = test_case.input(i);
    const std::optional<std::string> why = room_refusal(kernel, i, tensor, sizes);
    if (why)
      return fmt::format("{}, {}, {}, under {}", kernel.inputs[i].name, format_type(tensor), *why, structure.clauses);
  }
  return std::nullopt;
}

}  // namespace warpcheck
