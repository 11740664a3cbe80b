#include "props/property.hpp"
#include "worker/case_checker.hpp"
#include "worker/handlers.hpp"
#include "worker/planned_cases.hpp"

namespace warpcheck {
namespace {

constexpr size_t kCasesInFlight = 25;

}  // namespace

SearchReply handle(const TestRequest& request, LoadedKernels& kernels) {
  CaseChecker checker(kernels, request.scope);
  PlannedCases planned(kernels, checker, request.scope, request.seed);
  const auto draw = [&](int64_t index) -> std::optional<Recipe> {
    if (!request.shard.has(index) || planned.has(index)) return std::nullopt;
    return recipe_for(checker.kernel(), request.seed, index - request.scope.plan.examples, request.size);
  };
  const auto start = [&](std::optional<Case>& test_case, const Recipe& recipe) {
    start_case(test_case, checker.kernel(), recipe);
  };
  const auto finish = [&](std::optional<Case>& test_case, const Recipe& recipe) {
    finish_case(test_case, checker.rules(), recipe, {}, kernels.constants());
  };
  CaseQueue queue({.draw = draw,
                   .start = start,
                   .finish = finish,
                   .end = request.scope.end,
                   .finishes_with_users_code = checker.makes_cases_with_users_code()});
  int64_t end_of_flight = 0;
  const auto run_ahead_from = [&](int64_t first) {
    std::vector<Recipe> recipes;
    for (end_of_flight = first; end_of_flight < request.scope.end && recipes.size() < kCasesInFlight; ++end_of_flight) {
      if (const std::optional<Recipe> recipe = draw(end_of_flight)) recipes.push_back(*recipe);
    }
    checker.run_ahead(first, recipes);
  };
  SearchReply reply = checker.check_in_turn(request.shard, [&](int64_t index) {
    if (planned.has(index)) return planned.check(index);
    if (index >= end_of_flight && checker.can_run_ahead()) run_ahead_from(index);
    return checker.check(index, queue);
  });
  planned.add_to(reply);
  return reply;
}

}  // namespace warpcheck
