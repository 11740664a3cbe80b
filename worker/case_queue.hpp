// Makes the random cases of a numbered search, a few at a time.
//
// The code that a small case runs through is several times the size of a processor's instruction cache. A step that is
// taken for several cases in a row finds its own code still there.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "search/generate/case_builder.hpp"
#include "worker/loaded_kernels.hpp"

namespace warpcheck {

class CaseQueue {
 public:
  // Whether the search will ask for the case with this index.
  using IsWanted = std::function<bool(int64_t index)>;

  // The first two must outlive it.
  CaseQueue(LoadedKernels& kernels, const TestRequest& request, IsWanted is_wanted);

  Recipe recipe_of(int64_t index) const;

  // Moves on to that case, which must be the next one that is wanted. Gives its recipe.
  const Recipe& advance_to(int64_t index);
  // Nothing if the contract admits no such case. The caller may leave another in its place, whose memory is used again.
  std::optional<Case>& current_case();

 private:
  static constexpr size_t kLength = 16;

  struct Entry {
    Recipe recipe;
    std::optional<Case> test_case;
  };

  void draw_recipes_from(int64_t first);

  LoadedKernels& kernels_;
  const TestRequest& request_;
  const Harness& harness_;
  const IsWanted is_wanted_;
  std::array<Entry, kLength> entries_;
  // Counts of the entries, from the first.
  size_t drawn_ = 0;
  size_t built_ = 0;
  size_t begun_ = 0;
};

}  // namespace warpcheck
