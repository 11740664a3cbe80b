// What a launcher calls before each comparison, if it was built for `warpcheck fuzz`. runner/compiler.cpp has the
// flags.
#include "fuzz/guide.hpp"

namespace {

void compared(const void* site, uint64_t a, uint64_t b) {
  if (warpcheck::Guide* guide = warpcheck::Guide::instance())
    guide->compared_on_host(reinterpret_cast<uintptr_t>(site), a, b);
}

}  // namespace

#define WARPCHECK_HOOK(name) extern "C" __attribute__((visibility("default"))) void __wrap___sanitizer_cov_trace_##name
#define WARPCHECK_COMPARISON(name, Operand, Bits)                                          \
  WARPCHECK_HOOK(name)(Operand a, Operand b) {                                             \
    compared(__builtin_return_address(0), std::bit_cast<Bits>(a), std::bit_cast<Bits>(b)); \
  }

WARPCHECK_COMPARISON(cmp1, uint8_t, uint8_t)
WARPCHECK_COMPARISON(cmp2, uint16_t, uint16_t)
WARPCHECK_COMPARISON(cmp4, uint32_t, uint32_t)
WARPCHECK_COMPARISON(cmp8, uint64_t, uint64_t)
WARPCHECK_COMPARISON(const_cmp1, uint8_t, uint8_t)
WARPCHECK_COMPARISON(const_cmp2, uint16_t, uint16_t)
WARPCHECK_COMPARISON(const_cmp4, uint32_t, uint32_t)
WARPCHECK_COMPARISON(const_cmp8, uint64_t, uint64_t)
WARPCHECK_COMPARISON(cmpf, float, uint32_t)
WARPCHECK_COMPARISON(cmpd, double, uint64_t)

// The list holds its count of cases, their width, and then the cases.
WARPCHECK_HOOK(switch)(uint64_t value, const uint64_t* list) {
  for (uint64_t i = 0; i < list[0]; ++i)
    compared(static_cast<const char*>(__builtin_return_address(0)) + i, value, list[2 + i]);
}
