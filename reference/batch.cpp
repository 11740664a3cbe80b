#include "reference/batch.hpp"

#include <bit>

#include "core/view.hpp"
#include "reference/registry.hpp"

namespace warpcheck {
namespace {

constexpr size_t kMaxBatchedInputs = 12;

bool works_along_first_axis(const Kernel& kernel, const Case& test_case) {
  const int64_t rank = test_case.input(0).rank();
  if (kernel.op == nullptr) {
    const ShapePattern& pattern = kernel.contract.signature->inputs().at(0);
    return pattern.has_leading && std::ssize(pattern.axes) == rank;
  }
  const AttributeMap attributes = completed_attributes(*kernel.op, test_case);
  return std::ranges::any_of(kernel.op->attributes, [&](const AttributeSpec& spec) {
    if (spec.kind != AttributeSpec::Kind::Axis && spec.kind != AttributeSpec::Kind::Axes) return false;
    const AttributeValue& value = attributes.at(spec.name);
    const Shape axes =
        spec.kind == AttributeSpec::Kind::Axis ? Shape{std::get<int64_t>(value)} : std::get<Shape>(value);
    return std::ranges::any_of(axes, [&](int64_t axis) { return normalize_axis(axis, rank) == 0; });
  });
}

Shape with_rows(Shape shape, int64_t rows) {
  shape[0] = rows;
  return shape;
}

// `inputs` has a bit for each input that is cut. The slice has no values yet.
std::optional<Case> lay_out_slice(const Kernel& kernel, const Case& whole, uint32_t inputs, int64_t rows) {
  Case slice = without_values(whole);
  for (size_t i = 0; i < slice.inputs.size(); ++i) {
    if ((inputs >> i & 1) != 0) set_shape(slice.input(i), with_rows(slice.input(i).shape, rows));
  }
  for (Slot& output : slice.outputs) {
    if (output) set_shape(*output, with_rows(output->shape, rows));
  }
  return kernel.layout_refusal(slice) ? std::nullopt : std::optional(std::move(slice));
}

BatchSlice with_values(Case slice, const Case& whole, int64_t first_row) {
  for (size_t i = 0; i < slice.inputs.size(); ++i) {
    if (!slice.inputs[i]) continue;
    const Tensor& from = whole.input(i);
    Tensor& to = slice.input(i);
    const int64_t skipped = to.shape == from.shape ? 0 : std::ssize(from.bytes) / from.shape[0] * first_row;
    to.bytes.assign(from.bytes.begin() + skipped, from.bytes.begin() + skipped + to.size() * bytes_of(to.dtype));
  }
  return {std::move(slice), first_row};
}

}  // namespace

std::vector<BatchSlice> batch_slices(const Kernel& kernel, const Case& test_case) {
  if (!test_case.has_input(0) || test_case.input(0).rank() == 0 || works_along_first_axis(kernel, test_case)) return {};
  const int64_t batch = test_case.input(0).shape[0];
  const auto is_batched = [&](const Slot& slot) { return slot && slot->rank() > 0 && slot->shape[0] == batch; };
  if (std::ranges::any_of(test_case.outputs, [&](const Slot& slot) { return slot && !is_batched(slot); })) return {};
  uint32_t candidates = 0;
  for (size_t i = 0; i < std::min(test_case.inputs.size(), kMaxBatchedInputs); ++i)
    candidates |= is_batched(test_case.inputs[i]) ? 1U << i : 0;
  // An axis may be as long as the batch by chance, so as few inputs are cut as the shapes allow.
  std::vector<uint32_t> choices;
  for (uint32_t inputs = candidates; inputs != 0; inputs = (inputs - 1) & candidates) {
    if ((inputs & 1) != 0) choices.push_back(inputs);
  }
  std::ranges::sort(choices, {}, [](uint32_t inputs) { return std::pair(std::popcount(inputs), inputs); });
  for (int64_t rows = 1; rows < batch; rows = rows < 8 ? rows + 1 : 2 * rows) {
    for (const uint32_t inputs : choices) {
      if (const std::optional<Case> slice = lay_out_slice(kernel, test_case, inputs, rows))
        return {with_values(*slice, test_case, 0), with_values(*slice, test_case, batch - rows)};
    }
  }
  return {};
}

}  // namespace warpcheck
