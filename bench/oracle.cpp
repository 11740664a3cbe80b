// How much faster the oracle is on two threads than on one.
#include <benchmark/benchmark.h>
#include <omp.h>

#include <chrono>

#include "reference/registry.hpp"
#include "search/patterns.hpp"

namespace warpcheck {
namespace {

void oracle_threads(benchmark::State& state, const char* name, const Shapes& shapes) {
  const Operator& op = *find_operator(name);
  Random random(1);
  Case c;
  for (const Shape& shape : shapes)
    fill(*c.inputs.emplace_back(Tensor{DType::Float32, shape, 0, {}}), Pattern::Moderate, nullptr, random);
  c.attributes = completed_attributes(op, c);
  c.outputs = {Tensor{DType::Float32, op.infer(c).value()[0], 0, {}}};
  // The best of several runs on each count, taken in turn, so that a noisy machine treats both alike.
  std::array<double, 2> best{HUGE_VAL, HUGE_VAL};
  while (state.KeepRunning()) {
    for (int threads = 1; threads <= 2; ++threads) {
      omp_set_num_threads(threads);
      const auto start = std::chrono::steady_clock::now();
      benchmark::DoNotOptimize(evaluate(op, c, {}));
      best[threads - 1] =
          std::min(best[threads - 1], std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  }
  state.counters["speedup"] = best[0] / best[1];
}

BENCHMARK_CAPTURE(oracle_threads, matmul_512, "MatMul", Shapes{{512, 512}, {512, 512}})->Iterations(7);
BENCHMARK_CAPTURE(oracle_threads, softmax_1024x4096, "Softmax", Shapes{{1024, 4096}})->Iterations(7);

}  // namespace
}  // namespace warpcheck
