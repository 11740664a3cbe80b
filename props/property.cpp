#include "props/property.hpp"

#include <rapidcheck.h>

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

Recipe recipe_for(const Kernel& kernel, uint64_t seed, int64_t index, int size) {
  static const rc::Gen<Recipe> ordinary = gen::ordinary_recipe();
  static const rc::Gen<Recipe> edge = gen::edge_recipe();
  const rc::Random random(rc::Random::Key{seed, hash_name(kernel.name()), static_cast<uint64_t>(index), 0});
  return (index < kOrdinaryCases ? ordinary : edge)(random, size).value();
}

Reply check_property(Checker& checker, const Request& request) {
  return checker.check_each([&](int64_t index) {
    return checker.check(index, recipe_for(checker.kernel(), request.seed, index, request.size));
  });
}

}  // namespace warpcheck
