// The emulator on the three jobs of jobs.cu, on one core and with every check on.
#include <benchmark/benchmark.h>
#include <omp.h>

#include "props/property.hpp"
#include "runner/compiler.hpp"

namespace warpcheck {
namespace {

struct Job {
  explicit Job(size_t index) : binding(library().bindings().at(index)), harness(cuda(), binding, progress) {}

  static const Cuda& cuda() {
    static const Cuda emulator(Device::Emulator);
    return emulator;
  }
  static const Library& library() {
    static const Library jobs(compile({JOBS_SOURCE, {}}), cuda());
    return jobs;
  }
  Case make(int64_t index) const { return cook(harness, recipe_for(harness.kernel(), 1, index)).value(); }

  Progress progress;
  LoadedBinding binding;
  Harness harness;
};

void count_rate(benchmark::State& state) {
  state.counters["per_second"] = {static_cast<double>(state.iterations()), benchmark::Counter::kIsRate};
}

// Buffers are allocated, filled, read back and freed for each launch.
void launch(benchmark::State& state, size_t index) {
  Job job(index);
  Launcher launcher(Job::cuda(), job.harness.kernel(), job.binding.entry->launch, job.progress);
  const Case test_case = job.make(0);
  while (state.KeepRunning()) {
    if (launcher.run(test_case, {}).outcome.verdict != Verdict::Pass) state.SkipWithError("the launch failed");
  }
  count_rate(state);
}

// Generate, launch, oracle and compare.
void whole_case(benchmark::State& state, size_t index) {
  omp_set_num_threads(1);
  Job job(index);
  for (int64_t next = 0; state.KeepRunning(); ++next) {
    if (job.harness.run(job.make(next), {}).verdict != Verdict::Pass) state.SkipWithError("a case failed");
  }
  count_rate(state);
}

BENCHMARK_CAPTURE(launch, neg_64, 0);
BENCHMARK_CAPTURE(launch, softmax_8x256, 1);
BENCHMARK_CAPTURE(launch, matmul_64x64x64, 2);
BENCHMARK_CAPTURE(whole_case, neg_64, 0);
BENCHMARK_CAPTURE(whole_case, softmax_8x256, 1);
BENCHMARK_CAPTURE(whole_case, matmul_64x64x64, 2);

}  // namespace
}  // namespace warpcheck
