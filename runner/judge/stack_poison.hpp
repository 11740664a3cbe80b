// A launcher's local that it never sets holds what earlier calls left on the stack. It is then often right by chance,
// and a failure does not recur in a fresh process. With known bytes there, it is wrong every time.
#pragma once

#include <array>
#include <cstdint>

namespace warpcheck {

// Fills the stack that the caller's next call will use.
[[gnu::noinline]] inline void poison_stack() {
  constexpr uint8_t kHugeInEveryType = 0x5a;  // and no valid address
  constexpr size_t kPoisonedBytes = 4096;
  std::array<uint8_t, kPoisonedBytes> stack;
  stack.fill(kHugeInEveryType);
  // Nothing reads them, so the compiler would drop the stores.
  asm volatile("" : : "r"(stack.data()) : "memory");
}

}  // namespace warpcheck
