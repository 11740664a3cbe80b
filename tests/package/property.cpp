#include <cmath>
#include <warpcheck/props.hpp>

int main() {
  const bool holds = rc::check("negation keeps a finite value's size", [] {
    const auto x = *warpcheck::gen::finite_tensor<float>(warpcheck::gen::shape(2));
    for (const float value : x.values) RC_ASSERT(std::abs(-value) == std::abs(value));
  });
  return holds ? 0 : 1;
}
