// Half-precision arithmetic (9.7.4).
#include "emulator/instructions/half.hpp"

#include <cmath>

#include "emulator/instructions/approximate.hpp"
#include "emulator/instructions/instruction_set.hpp"

namespace warpcheck::emulator {
namespace {

bool is_bfloat16(const Type& type) { return type.name.starts_with('b'); }

Slot flush_half(Decoder& d, const Type& type, Slot value) {
  const Slot exponent = d.constant(kU32, is_bfloat16(type) ? 0x7f80 : 0x7c00);
  return compute(d, lanewise([](uint32_t a, uint32_t field) { return (a & field) == 0 ? a & 0x8000 : a; }),
                 {value, exponent});
}

// a * b + c rounded to odd, which a later rounding to fewer bits cannot tell from the exact value.
float fused_to_odd(float a, float b, float c) {
  const double product = double{a} * b;
  const double sum = product + c;
  const auto rounded = static_cast<float>(sum);
  if (!std::isfinite(rounded)) return rounded;
  const double lost = (product - (sum - (sum - product))) + (c - (sum - product));
  const double beyond = (sum - rounded) + lost;
  const auto bits = std::bit_cast<uint32_t>(rounded);
  if (beyond == 0 || (bits & 1) != 0) return rounded;
  return std::bit_cast<float>(std::signbit(beyond) == std::signbit(rounded) ? bits + 1 : bits - 1);
}

void emit_half(Decoder& d, const Operation& operation) {
  const Type& type = d.type();
  d.take("rn");
  d.take("approx");
  const bool flushes = d.take("ftz");
  const int clamp = d.take_one_of({"sat", "relu"});
  std::vector<Slot> halves;
  for (int half = 0; half < (type.is_packed() ? 2 : 1); ++half) {
    std::vector<Slot> inputs;
    for (size_t i = 1; i < d.operand_count(); ++i)
      inputs.push_back(widened(d, type, d.source(i, type), half == 1, flushes));
    Slot value = compute(d, operation, inputs);
    if (clamp == 0) value = compute(d, lanewise([](float a) { return saturate(a); }), {value});
    if (clamp == 1) value = compute(d, lanewise([](float a) { return a <= 0 ? 0.0F : a; }), {value});
    const Slot narrowed = d.temporary(kU32);
    emit_narrowed(d, type, narrowed, value);
    halves.push_back(flushes ? flush_half(d, type, narrowed) : narrowed);
  }
  if (type.is_packed()) return emit_packed(d, d.target(0, type), halves[0], halves[1]);
  emit(d, lanewise([](uint32_t a) { return a; }), d.target(0, type), halves);
}

template <bool IsMax>
void extreme(Decoder& d) {
  static constexpr auto pick = [](float a, float b) { return IsMax ? maximum(a, b) : minimum(a, b); };
  emit_half(d, d.take("NaN") ? lanewise([](float a, float b) { return (a != a) | (b != b) ? a + b : pick(a, b); })
                             : lanewise([](float a, float b) { return pick(a, b); }));
}

}  // namespace

Slot widened(Decoder& d, const Type& type, Slot value, bool upper, bool flushes) {
  if (upper) value = compute(d, lanewise([](uint32_t a) { return a >> 16; }), {value});
  if (flushes) value = flush_half(d, type, value);
  const Slot result = d.temporary(kF32);
  emit(d, is_bfloat16(type) ? lanewise([](uint32_t a) { return widen_bfloat16(a); }) : lanewise([](uint32_t a) {
         return widen_half(a);
       }),
       result, {value})
      .input_format = is_bfloat16(type) ? Format::BFloat16 : Format::Float16;
  return result;
}

void emit_narrowed(Decoder& d, const Type& type, Slot target, Slot value) {
  emit(d, is_bfloat16(type) ? lanewise([](float a) { return nearest_bfloat16(a); }) : lanewise([](float a) {
         return nearest_half(a);
       }),
       target, {value})
      .result_format = is_bfloat16(type) ? Format::BFloat16 : Format::Float16;
}

void emit_packed(Decoder& d, Slot target, Slot low, Slot high) {
  emit(d, lanewise([](uint32_t a, uint32_t b) { return (a & 0xffff) | b << 16; }), target, {low, high}).taint =
      Taint::All;
}

void add_half_instructions(InstructionSet& set) {
  set["add"] = [](Decoder& d) { emit_half(d, lanewise([](float a, float b) { return a + b; })); };
  set["sub"] = [](Decoder& d) { emit_half(d, lanewise([](float a, float b) { return a - b; })); };
  set["mul"] = [](Decoder& d) { emit_half(d, lanewise([](float a, float b) { return a * b; })); };
  set["fma"] = [](Decoder& d) {
    emit_half(d, lane_by_lane([](float a, float b, float c) { return fused_to_odd(a, b, c); }));
  };
  set["neg"] = [](Decoder& d) { emit_half(d, lanewise([](float a) { return -a; })); };
  set["abs"] = [](Decoder& d) { emit_half(d, lanewise([](float a) { return std::abs(a); })); };
  set["min"] = extreme<false>;
  set["max"] = extreme<true>;
  set["ex2"] = [](Decoder& d) { emit_half(d, lanewise([](float a) { return exp2_approximation(a); })); };
  set["tanh"] = [](Decoder& d) {
    emit_half(d, lane_by_lane([](float a) { return static_cast<float>(std::tanh(double{a})); }));
  };
}

}  // namespace warpcheck::emulator
