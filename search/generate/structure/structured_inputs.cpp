#include "search/generate/structure/structured_inputs.hpp"

#include <algorithm>

#include "reference/scales.hpp"
#include "search/generate/structure/arrangements.hpp"
#include "search/generate/values/patterns.hpp"

namespace warpcheck {
namespace {

// A kernel may work in these steps whatever its tensors' shapes.
constexpr int64_t kUsualTiles[] = {16, 32, 64, 128};
// Patterns for integers favour small ones, which leave the high nibbles and the signs of packed weights untried.
constexpr int64_t kPatternedBlocksOneIn = 4;

void add_factors(const SizeExpression& size, const Sizes& sizes, Shape& tiles) {
  if (size.operation != '*') return;
  for (const SizeExpression& factor : size.operands) {
    tiles.push_back(factor.evaluate(sizes).value_or(0));
    add_factors(factor, sizes, tiles);
  }
}

// What a page's size may be. A limit such as "pages*16" tells; otherwise any axis of an input may be a page.
Shape tiles_for(const Domain& domain, const Sizes& sizes, const Case& test_case) {
  Shape tiles;
  add_factors(domain.structure.size, sizes, tiles);
  const Shape factors = tiles;
  Shape others(std::begin(kUsualTiles), std::end(kUsualTiles));
  for (const Slot& input : test_case.inputs) {
    if (input) others.insert(others.end(), input->shape.begin(), input->shape.end());
  }
  for (const int64_t other : others) {
    tiles.push_back(other);
    tiles.insert(tiles.end(), factors.begin(), factors.end());  // which keeps them the likeliest
  }
  std::erase_if(tiles, [&](int64_t tile) { return tile < 2 || tile > domain.hi; });
  if (tiles.empty()) tiles.push_back(1);
  return tiles;
}

void fill_blocks(std::span<const ScaleField> fields, Boldness boldness, Random& random, Tensor& blocks) {
  if (!random.one_in(kPatternedBlocksOneIn)) {
    for (uint8_t& byte : blocks.bytes) byte = static_cast<uint8_t>(random.next());
  }
  for (const ScaleField& field : fields) {
    Tensor scales = read_scales(blocks, field);
    const Pattern pattern = boldness == Boldness::Ordinary ? Pattern::Moderate : weighted_pattern(random.next());
    fill(scales, pattern, nullptr, random);
    write_scales(scales, field, blocks);
  }
}

// Clamping would make nearly every stray value the first or the last.
void wrap_into_domain(const Domain& domain, Tensor& tensor) {
  if (domain.count() == 0) return;
  const int64_t count = tensor.size();
  for (int64_t i = 0; i < count; ++i) {
    const Integer value = tensor.integer(i);
    if (domain.holds(value)) continue;
    const bool becomes_sentinel = value < domain.lo && !domain.structure.sentinels.empty();
    const Integer wrapped = domain.lo + Integer{tensor.bits(i)} % domain.count();
    tensor.set_integer(i, becomes_sentinel ? domain.structure.sentinels.front() : wrapped);
  }
}

}  // namespace

void fill_structures(const Kernel& kernel, Boldness boldness, Random& random, Case& test_case) {
  if (admits_any_values(kernel)) return;
  const Sizes sizes = has_structure(kernel) ? named_sizes_of(kernel, test_case) : Sizes{};
  for (size_t i = 0; i < kernel.inputs.size(); ++i) {
    const std::span<const ScaleField> fields = scale_fields_of(kernel, i);
    if (!fields.empty()) fill_blocks(fields, boldness, random, test_case.input(i));
    const std::optional<Domain> domain = domain_of(kernel, i, sizes);
    if (!domain || test_case.input(i).size() == 0) continue;
    const int64_t tile = random.pick(tiles_for(*domain, sizes, test_case));
    arrange(*domain, tile, boldness, random, test_case.input(i));
  }
}

void conform_inputs(const Kernel& kernel, Replacement replacement, Random& random, Case& test_case) {
  if (admits_any_values(kernel)) return;
  const Sizes sizes = has_structure(kernel) ? named_sizes_of(kernel, test_case) : Sizes{};
  for (size_t i = 0; i < kernel.inputs.size(); ++i) {
    if (!test_case.has_input(i)) continue;
    Tensor& tensor = test_case.input(i);
    for (const ScaleField& field : scale_fields_of(kernel, i)) {
      Tensor scales = read_scales(tensor, field);
      conform(scales, field.limit, replacement, random);
      write_scales(scales, field, tensor);
      drop_strides_that_hide_values(tensor);
    }
    const std::optional<Domain> domain = domain_of(kernel, i, sizes);
    if (!domain) {
      conform(tensor, kernel.contract.values[kernel.inputs[i].parameter], replacement, random);
      continue;
    }
    wrap_into_domain(*domain, tensor);
    clamp_input(kernel, i, sizes, tensor);
    make_distinct(*domain, tensor);
    drop_strides_that_hide_values(tensor);
  }
}

}  // namespace warpcheck
