#include "props/property.hpp"

#include <rapidcheck.h>

#include <chrono>

#include "props/generators.hpp"

namespace warpcheck {
namespace {

constexpr int64_t kOrdinaryCases = 12;

// FNV-1a, which is the same on every machine.
uint64_t hash_name(const std::string& name) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char c : name) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash;
}

}  // namespace

Recipe recipe_for(const Kernel& kernel, uint64_t seed, int64_t index) {
  static const rc::Gen<Recipe> ordinary = gen::ordinary_recipe();
  static const rc::Gen<Recipe> edge = gen::edge_recipe();
  if (const std::optional<Recipe> sweep = index == kOrdinaryCases ? sweep_recipe(kernel) : std::nullopt) return *sweep;
  const rc::Random random(rc::Random::Key{seed, hash_name(kernel.name()), static_cast<uint64_t>(index), 0});
  return (index < kOrdinaryCases ? ordinary : edge)(random, rc::kNominalSize).value();
}

Reply check_property(Checker& checker, const Request& request) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(request.seconds);
  Reply reply;
  for (reply.index = request.first;; ++reply.index) {
    const Outcome outcome = checker.check(reply.index, recipe_for(checker.kernel(), request.seed, reply.index));
    const bool fails = outcome.verdict == Verdict::Fail;
    if (fails) reply.failing.push_back(reply.index);
    if (fails && outcome.finding.kind == FindingKind::Hang) reply.outcome = outcome;
    reply.is_spent = checker.is_spent();
    const bool is_late = request.seconds > 0 && std::chrono::steady_clock::now() > deadline;
    if (reply.index + 1 == request.last || reply.is_spent || is_late || reply.outcome.verdict == Verdict::Fail)
      return reply;
  }
}

}  // namespace warpcheck
