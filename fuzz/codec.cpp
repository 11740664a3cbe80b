#include "fuzz/codec.hpp"

namespace warpcheck {
namespace {

using Buffer = std::array<uint8_t, FuzzInput::kMaxBytes>;

struct Layout {
  Recipe recipe;
  std::array<Patch, FuzzInput::kMaxPatches> patches;
};
static_assert(std::has_unique_object_representations_v<Layout> && sizeof(Layout) == sizeof(Buffer));

}  // namespace

FuzzInput decode(std::span<const uint8_t> bytes) {
  Buffer buffer{};
  const size_t count = std::min(bytes.size(), buffer.size());
  std::copy_n(bytes.begin(), count, buffer.begin());
  auto layout = std::bit_cast<Layout>(buffer);
  // The other flags would only take the fuzzer's time, or make the case depend on how the kernel was compiled.
  layout.recipe.flags &= Recipe::kUnfavoured;
  const size_t patches = count > sizeof(Recipe) ? (count - sizeof(Recipe)) / sizeof(Patch) : 0;
  return {layout.recipe, {layout.patches.begin(), layout.patches.begin() + patches}};
}

size_t encode(const FuzzInput& input, std::span<uint8_t> bytes) {
  Layout layout{input.recipe, {}};
  const size_t patches = std::min(input.patches.size(), FuzzInput::kMaxPatches);
  std::copy_n(input.patches.end() - static_cast<int64_t>(patches), patches, layout.patches.begin());
  const size_t count = std::min(bytes.size(), sizeof(Recipe) + patches * sizeof(Patch));
  std::copy_n(std::bit_cast<Buffer>(layout).begin(), count, bytes.begin());
  return count;
}

}  // namespace warpcheck
