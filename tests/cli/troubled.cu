// Kernels whose launchers go wrong on the host, or whose worker is killed, in the midst of a search.
#include <csignal>
#include <cstdlib>
#include <warpcheck/kernel.hpp>

using warpcheck::In;
using warpcheck::Out;

constexpr int kBadLength = 5;

__global__ void negate(const float* x, float* y, int64_t count, bool traps, bool is_wrong) {
  if (traps) __trap();
  for (int64_t i = threadIdx.x; i < count; i += blockDim.x) y[i] = is_wrong ? fabsf(x[i]) + 1 : -x[i];
}

void fails_by_trap(In<float> x, Out<float> y) {
  negate<<<1, 32>>>(x.data(), y.data(), x.size(), x.size() == kBadLength, false);
}

void fails_by_abort(In<float> x, Out<float> y) {
  if (x.size() == kBadLength) std::abort();
  negate<<<1, 32>>>(x.data(), y.data(), x.size(), false, false);
}

void fails_by_value(In<float> x, Out<float> y) {
  negate<<<1, 32>>>(x.data(), y.data(), x.size(), false, x.size() == kBadLength);
}

struct Arguments {
  int64_t count;
  int64_t unused[32];
  int64_t first;
};

__global__ void negate_from(const float* x, float* y, Arguments arguments) {
  for (int64_t i = arguments.first + threadIdx.x; i < arguments.count; i += blockDim.x) y[i] = -x[i];
}

template <bool SetsFirst>
void fills_arguments(In<float> x, Out<float> y) {
  Arguments arguments;
  arguments.count = x.size();
  if (SetsFirst) arguments.first = 0;
  negate_from<<<1, 32>>>(x.data(), y.data(), arguments);
}

template <bool IsWrong>
void killed_now_and_then(In<float> x, Out<float> y) {
  constexpr int kCallsInALife = 23;
  static int calls = 0;
  ++calls;
  if (calls == kCallsInALife) std::raise(SIGKILL);
  negate<<<1, 32>>>(x.data(), y.data(), x.size(), false, IsWrong && x.size() >= kBadLength);
}

void killed_by_its_case(In<float> x, Out<float> y) {
  if (x.size() == kBadLength) std::raise(SIGKILL);
  negate<<<1, 32>>>(x.data(), y.data(), x.size(), false, false);
}

WARPCHECK_KERNEL(killed_now_and_then<false>, "Neg").name("killed_right").shapes("(n)->(n)").dim("n", 1, 16).typical();
WARPCHECK_KERNEL(killed_now_and_then<true>, "Neg").name("killed_wrong").shapes("(n)->(n)").dim("n", 1, 16).typical();
WARPCHECK_KERNEL(killed_by_its_case, "Neg").shapes("(n)->(n)").dim("n", 1, 16).typical();
WARPCHECK_KERNEL(fills_arguments<true>, "Neg").name("local_set").shapes("(n)->(n)").dim("n", 1, 16);
WARPCHECK_KERNEL(fills_arguments<false>, "Neg").name("local_unset").shapes("(n)->(n)").dim("n", 1, 16);
WARPCHECK_KERNEL(fails_by_trap, "Neg").shapes("(n)->(n)").dim("n", 1, 16).typical();
WARPCHECK_KERNEL(fails_by_abort, "Neg").shapes("(n)->(n)").dim("n", 1, 16).typical();
WARPCHECK_KERNEL(fails_by_value, "Neg").shapes("(n)->(n)").dim("n", 1, 16).typical();
