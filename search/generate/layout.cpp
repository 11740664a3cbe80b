#include "search/generate/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "reference/structure.hpp"
#include "search/generate/attributes.hpp"
#include "search/generate/named_sizes.hpp"
#include "search/generate/structure/structured_inputs.hpp"
#include "search/generate/views.hpp"

namespace warpcheck {
namespace {

// Each attempt draws other attributes, and the later ones give up more of the recipe.
constexpr int kLayoutAttempts = 24;
constexpr int kAttemptsThatKeepShortSizes = 8;
constexpr int kAttemptsThatKeepTheLongSize = 16;
constexpr int64_t kRanksOfRecipes = 7;
constexpr int64_t kRanksOfLaterAttempts = 5;
constexpr int64_t kGreatestRedrawnSize = 8;

constexpr size_t kDrawnSizes = 16;
constexpr int64_t kFewSequences = 3;
constexpr int64_t kMostLeadingAxes = 3;
// An ordinary tensor with one axis fills a block of 256 threads that take 4 elements each.
constexpr int64_t kOrdinaryLength = 1024;
// Those of a matrix product: m, k and n.
constexpr size_t kSizesOfAProduct = 3;

// One attempt at a layout. It draws a list of sizes, which the contract's signature, or else the operator, makes into
// shapes. A slot is a place in that list.
class Drafter {
 public:
  Drafter(const Kernel& kernel, const Recipe& recipe, int attempt, Case& draft)
      : kernel_(kernel), recipe_(recipe), random_(recipe.layout_seed, attempt), draft_(draft) {
    kernel.make_blank(draft);
    choose_rank(attempt);
    draw_attributes(kernel, rank_, random_, draft_);
    shape_seed_ = random_.next();
    choose_sizes(attempt);
  }

  // Completes the draft, and returns why the contract rules it out, if it does.
  std::optional<std::string> complete() {
    count_slots();
    const size_t slots = std::max<size_t>(used_slots_, 1);
    const size_t long_slot = place_long_sizes(slots);
    shrink_to(ration(slots), long_slot);
    if (!shapes_fit_) {
      return fmt::format("the shapes {} do not fit {} with its attributes", format_shapes(draft_), kernel_.op_name);
    }
    place_in_memory(kernel_, recipe_, draft_);
    return kernel_.fitted_layout_refusal(draft_);
  }

 private:
  bool is_ordinary() const { return recipe_.has(Recipe::kOrdinary); }
  // Whether the operator does more than touch each element, as a matrix product does.
  bool has_inner_loop() const { return kernel_.op != nullptr && kernel_.op->work; }
  int64_t least_size() const { return kernel_.contract.non_empty ? 1 : 0; }

  void choose_rank(int attempt) {
    rank_ = attempt == 0 ? recipe_.rank % kRanksOfRecipes : random_.below(kRanksOfLaterAttempts);
    if (is_ordinary()) rank_ = std::max<int64_t>(rank_, 1);
    if (kernel_.contract.signature) return fit_rank_to(*kernel_.contract.signature);
    const Operator& op = *kernel_.op;
    if (rank_ < op.min_rank || rank_ > op.max_rank) {
      rank_ = random_.between(op.min_rank, std::min(op.max_rank, op.min_rank + 1));
    }
  }

  // A signature fixes all but the "...", which takes the drawn rank.
  void fit_rank_to(const Signature& signature) {
    if (signature.has_leading()) leading_axes_ = std::min(rank_, kMostLeadingAxes);
    if (signature.inputs().empty()) return;
    const ShapePattern& first = signature.inputs().front();
    rank_ = std::ssize(first.axes) + (first.has_leading ? leading_axes_ : 0);
  }

  void choose_sizes(int attempt) {
    const bool keeps_short_sizes = attempt < kAttemptsThatKeepShortSizes;
    for (size_t slot = 0; slot < sizes_.size(); ++slot) {
      const int64_t size =
          keeps_short_sizes ? recipe_.sizes[slot % Recipe::kSlots] : random_.between(1, kGreatestRedrawnSize);
      sizes_[slot] = std::max(size, least_size());
    }
    const bool keeps_long_size = attempt < kAttemptsThatKeepTheLongSize;
    long_size_ = keeps_long_size ? std::min<int64_t>(recipe_.long_size, recipe_.work()) : sizes_[0];
  }

  // How many sizes there are to choose the long one from. An operator tells that only by a first shaping.
  void count_slots() {
    const std::optional<Signature>& signature = kernel_.contract.signature;
    if (!signature) return set_shapes_from_operator();
    used_slots_ = std::min(leading_axes_ + signature->names().size(), sizes_.size());
  }

  // Returns the slot of the long size.
  size_t place_long_sizes(size_t slots) {
    // The likeliest to be long is a tensor's last axis. An operator with an inner loop draws that loop's length first.
    const size_t likeliest = has_inner_loop() && !kernel_.contract.signature ? 0 : slots - 1;
    const size_t long_slot = (likeliest + recipe_.long_slot) % slots;
    const bool is_ordinary_vector = is_ordinary() && slots == 1 && long_size_ == recipe_.long_size;
    sizes_[long_slot] = is_ordinary_vector ? kOrdinaryLength : std::max(long_size_, least_size());
    if (recipe_.second_size != 0 && slots > 1) sizes_[(long_slot + slots - 1) % slots] = recipe_.second_size;
    return long_slot;
  }

  // The work that the case may be. An ordinary product needs more than its tier's to have whole tiles along each size.
  int64_t ration(size_t slots) const {
    const bool is_ordinary_product = is_ordinary() && slots == kSizesOfAProduct && has_inner_loop();
    return is_ordinary_product ? kWorkOfTier[kLargeTier] : recipe_.work();
  }

  // Halves sizes until the case is within that much work, or as small as the contract allows.
  void shrink_to(int64_t work, size_t long_slot) {
    set_shapes();
    while (shapes_fit_ && kernel_.work(draft_) > work) {
      const size_t slot = slot_to_halve(long_slot);
      int64_t& size = sizes_[slot];
      if (size <= greatest_kept_size(slot)) return;
      size /= 2;
      set_shapes();
    }
  }

  // One page may fill a ration, but a batch needs several sequences of several pages to have any structure.
  int64_t greatest_kept_size(size_t slot) const {
    const std::optional<Signature>& signature = kernel_.contract.signature;
    const int64_t name = static_cast<int64_t>(slot) - leading_axes_;
    const bool is_named = signature && name >= 0 && name < std::ssize(signature->names());
    return is_named && shapes_a_structure(kernel_, signature->names()[name]) ? kFewSequences : 1;
  }

  // The other sizes give way before the long one, the largest of them first.
  size_t slot_to_halve(size_t long_slot) const {
    size_t chosen = long_slot;
    int64_t largest = 1;
    for (size_t slot = 0; slot < used_slots_; ++slot) {
      if (slot == long_slot || sizes_[slot] <= std::max(largest, greatest_kept_size(slot))) continue;
      chosen = slot;
      largest = sizes_[slot];
    }
    return chosen;
  }

  // Sets the draft's shapes from the sizes, and notes whether the shapes fit.
  void set_shapes() {
    if (kernel_.contract.signature) {
      set_shapes_from_signature();
    } else {
      set_shapes_from_operator();
    }
  }

  void set_shapes_from_signature() {
    Sizes named = name_sizes(kernel_.contract, draft_, sizes_, leading_axes_);
    fit_sizes_to_structures(kernel_, named);
    shapes_fit_ = set_named_shapes(kernel_, named, draft_);
  }

  void set_shapes_from_operator() {
    ShapeSource source(draft_, rank_, sizes_, shape_seed_);
    source.varies_broadcasting = !is_ordinary() && !recipe_.has(Recipe::kEveryPattern);
    shapes_fit_ = set_drawn_shapes(kernel_, source, draft_);
    used_slots_ = source.used();
  }

  const Kernel& kernel_;
  const Recipe& recipe_;
  Random random_;
  Case& draft_;
  int64_t rank_ = 0;  // of the first input
  int64_t leading_axes_ = 0;
  uint64_t shape_seed_ = 0;
  std::array<int64_t, kDrawnSizes> sizes_{};
  int64_t long_size_ = 0;
  size_t used_slots_ = 0;
  bool shapes_fit_ = false;
};

void set_offsets(const Kernel& kernel, const Recipe& recipe, const std::vector<Argument>& arguments,
                 std::vector<Slot>& tensors) {
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (!tensors[i]) continue;
    const int parameter = arguments[i].parameter;
    const int64_t units = recipe.offsets[parameter % Recipe::kSlots];
    tensors[i]->offset = units * kernel.contract.alignments[parameter] % kAllocationAlignment;
  }
}

// The recipe's one byte alone would allow only 255 sets of views.
uint64_t view_seed_of(const Recipe& recipe) {
  if (recipe.view_seed == 0) return kNoViews;
  return uint64_t{recipe.view_seed} << 32 | recipe.layout_seed;
}

}  // namespace

bool set_named_shapes(const Kernel& kernel, const Sizes& sizes, Case& draft) {
  bool shapes_fit = true;
  auto pattern = kernel.contract.signature->inputs().begin();
  for (Slot& input : draft.inputs) {
    if (!input) continue;
    shapes_fit &= pattern->evaluate_into(input->shape, sizes);
    ++pattern;
  }
  return shapes_fit && kernel.fit_outputs(draft, sizes);
}

bool set_drawn_shapes(const Kernel& kernel, ShapeSource& source, Case& draft) {
  Shapes shapes = kernel.op->draw_shapes(source);
  for (size_t i = 0; i < draft.inputs.size(); ++i) {
    if (draft.inputs[i]) draft.inputs[i]->shape = std::move(shapes[i]);
  }
  return kernel.fit_outputs(draft);
}

void place_in_memory(const Kernel& kernel, const Recipe& recipe, Case& draft) {
  set_offsets(kernel, recipe, kernel.inputs, draft.inputs);
  set_offsets(kernel, recipe, kernel.outputs, draft.outputs);
  draft.schedule = recipe.schedule;
  draw_views(kernel, view_seed_of(recipe), draft);
}

bool lay_out_in(Case& layout, const Kernel& kernel, const Recipe& recipe, std::string* why) {
  for (int attempt = 0; attempt < kLayoutAttempts; ++attempt) {
    const std::optional<std::string> refusal = Drafter(kernel, recipe, attempt, layout).complete();
    if (!refusal) return true;
    if (why != nullptr && attempt < kAttemptsThatKeepShortSizes) *why = *refusal;
  }
  return false;
}

std::optional<Case> lay_out(const Kernel& kernel, const Recipe& recipe, std::string* why) {
  Case layout;
  if (!lay_out_in(layout, kernel, recipe, why)) return std::nullopt;
  return layout;
}

}  // namespace warpcheck
