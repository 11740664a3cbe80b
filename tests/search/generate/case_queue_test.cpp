#include "search/generate/case_queue.hpp"

#include <gmock/gmock.h>

namespace warpcheck {
namespace {

constexpr int64_t kCasesInQueue = 100;
constexpr int64_t kLargeCaseInQueue = 7;

// Every third number has no case. Gives, for each that has, how many later ones had been built when it was handed out.
std::map<int64_t, int> cases_built_ahead(bool finishes_with_users_code) {
  const auto draw = [](int64_t index) {
    return index % 3 == 2 ? std::nullopt : std::optional(Recipe{.value_seed = static_cast<uint32_t>(index)});
  };
  const auto start = [](std::optional<Case>& test_case, const Recipe& recipe) {
    const Tensor input{.shape = {recipe.value_seed == kLargeCaseInQueue ? 100'000 : 1}};
    test_case = Case{.attributes = {}, .inputs = {input}, .outputs = {}, .schedule = recipe.value_seed};
  };
  int unused_cases = 0;
  const auto finish = [&](std::optional<Case>& test_case, const Recipe& recipe) {
    EXPECT_EQ(test_case.value().schedule, recipe.value_seed);
    ++unused_cases;
  };
  CaseQueue queue({draw, start, finish, kCasesInQueue, finishes_with_users_code});
  std::map<int64_t, int> ahead;
  for (int64_t index = 0; index < kCasesInQueue; ++index) {
    if (!draw(index)) continue;
    EXPECT_EQ(queue.advance_to(index).value_seed, index);
    EXPECT_EQ(queue.current_case().value().schedule, index);
    --unused_cases;
    ahead[index] = unused_cases;
  }
  return ahead;
}

TEST(CaseQueue, BuildsAheadUpToALargeCaseAndNeverPastItsEnd) {
  const std::map<int64_t, int> ahead = cases_built_ahead(/*finishes_with_users_code=*/false);
  EXPECT_EQ(ahead.at(0), 5);
  EXPECT_EQ(ahead.at(kLargeCaseInQueue), 0);
  EXPECT_EQ(ahead.at(9), 25);
  EXPECT_EQ(ahead.at(kCasesInQueue - 1), 0);
}

TEST(CaseQueue, RunsTheUsersCodeForNoCaseButTheCurrentOne) {
  EXPECT_THAT(cases_built_ahead(/*finishes_with_users_code=*/true), testing::Each(testing::Pair(testing::_, 0)));
}

}  // namespace
}  // namespace warpcheck
