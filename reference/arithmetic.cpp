#include "reference/arithmetic.hpp"

#include <omp.h>

#include <utility>

namespace warpcheck {
namespace {

constexpr int64_t kCostOfATeam = 1 << 16;
constexpr int64_t kPiecesPerThread = 32;

std::optional<DType> first_float(const std::vector<Slot>& slots) {
  for (const Slot& slot : slots) {
    if (slot && is_float(slot->dtype)) return slot->dtype;
  }
  return std::nullopt;
}

DType working_type(const Case& test_case) {
  const std::optional<DType> in = first_float(test_case.inputs);
  const std::optional<DType> out = first_float(test_case.outputs);
  const bool is_double =
      (in || out) && in.value_or(DType::Float64) == DType::Float64 && out.value_or(DType::Float64) == DType::Float64;
  return is_double ? DType::Float64 : DType::Float32;
}

}  // namespace

Precision::Precision(DType format, bool flushes)
    : type(format),
      roundoff(unit_roundoff(format)),
      underflow(flushes ? smallest_normal(format) : smallest_subnormal(format)),
      largest(info(format).largest) {}

Arithmetic::Arithmetic(const Case& test_case, const Numerics& numerics)
    : step(working_type(test_case), numerics.flush_subnormals),
      sum(numerics.accumulator.value_or(step.type), numerics.flush_subnormals),
      flushes(numerics.flush_subnormals),
      fast_math(numerics.fast_math),
      tf32(numerics.tf32) {
  if (sum.roundoff > step.roundoff) step = sum;
  for (const std::optional<DType> type : {first_float(test_case.outputs), first_float(test_case.inputs)}) {
    if (type && bytes_of(*type) == 2) storage = type;
  }
}

void parallel_for(int64_t count, int64_t cost, const std::function<void(int64_t, int64_t)>& body) {
  if (cost < kCostOfATeam || count < 2 || omp_get_max_threads() == 1) return body(0, count);
  const Arithmetic& shared = arithmetic();
  const int64_t pieces = std::min(count, kPiecesPerThread * omp_get_max_threads());
#pragma omp parallel for schedule(dynamic)
  for (int64_t piece = 0; piece < pieces; ++piece) {
    const ArithmeticScope scope(shared);
    body(count * piece / pieces, count * (piece + 1) / pieces);
  }
}

}  // namespace warpcheck
