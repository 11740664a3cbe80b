// float32 and float64 arithmetic (9.7.3). An .approx instruction gives the nearly exact value, which is within its
// documented bound but is not the hardware's bit pattern.
#include <cmath>

#include "emulator/instructions/approximate.hpp"
#include "emulator/instructions/instruction_set.hpp"
#include "emulator/instructions/lanewise.hpp"

namespace warpcheck::emulator {
namespace {

// `make` takes a float or a double and returns the Operation for that type.
template <auto Make>
void arithmetic(Decoder& d) {
  for_floats(d.type(), [&](auto value) { emit_float(d, Make(value)); });
}

void approximation(Decoder& d, const Operation& operation) {
  if (!d.take("approx") || d.type() != kF32) Decoder::unsupported();
  emit_float(d, operation);
}

// The .approx.ftz.f64 forms read and write only the upper word, and flush subnormals.
double upper_word(double value) {
  const auto bits = std::bit_cast<uint64_t>(value);
  if (std::isnan(value)) return std::bit_cast<double>(uint64_t{0x7fffffff} << 32);
  return std::bit_cast<double>(bits &
                               (std::fpclassify(value) == FP_SUBNORMAL ? uint64_t{1} << 63 : ~uint64_t{0} << 32));
}

void divide(Decoder& d) {
  if (d.take_one_of({"approx", "full"}) != 0) {
    return for_floats(d.type(), [&]<class T>(T) { emit_float(d, lanewise([](T a, T b) { return a / b; })); });
  }
  // a * (1 / b), where the reciprocal of a divisor above 2^126 is zero.
  emit_float(d, lanewise([](float a, float b) { return std::abs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b; }));
}

void reciprocal(Decoder& d) {
  if (d.take("approx") && d.type() == kF64) {
    return emit_float(d, lane_by_lane([](double a) { return upper_word(1 / upper_word(a)); }));
  }
  for_floats(d.type(), [&]<class T>(T) { emit_float(d, lanewise([](T a) { return 1 / a; })); });
}

void reciprocal_root(Decoder& d) {
  if (d.type() == kF32)
    return approximation(d, lanewise([](float a) { return static_cast<float>(1 / std::sqrt(double{a})); }));
  d.take("approx");
  emit_float(d, d.has("ftz") ? lane_by_lane([](double a) { return upper_word(1 / std::sqrt(upper_word(a))); })
                             : lanewise([](double a) { return 1 / std::sqrt(a); }));
}

void power_of_two(Decoder& d) {
  // A subnormal input gives 1 whether or not it is flushed.
  approximation(d, d.take("ftz") ? lanewise([](float a) { return flush(exp2_approximation(a)); })
                                 : lanewise([](float a) { return exp2_approximation(a); }));
}

template <bool IsMax>
void extreme(Decoder& d) {
  for_floats(d.type(), [&]<class T>(T) {
    static constexpr auto pick = [](T a, T b) { return IsMax ? maximum(a, b) : minimum(a, b); };
    emit_float(d, d.take("NaN") ? lanewise([](T a, T b) { return (a != a) | (b != b) ? a + b : pick(a, b); })
                                : lanewise([](T a, T b) { return pick(a, b); }));
  });
}

void test_class(Decoder& d) {
  // One bit for each of NaN, Inf, zero, subnormal and normal. As a special case, a zero counts as normal.
  static constexpr uint32_t kClasses[] = {0b11100, 0b00010, 0b11110, 0b00001, 0b10100, 0b01000};
  static_assert(FP_NAN == 0 && FP_INFINITE == 1 && FP_ZERO == 2 && FP_SUBNORMAL == 3 && FP_NORMAL == 4);
  const int test = d.take_one_of({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  if (test < 0) Decoder::unsupported();
  const Slot wanted = d.constant(kU32, kClasses[test]);
  for_floats(d.type(), [&]<class T>(T) {
    emit(d, lanewise([](T a, uint32_t classes) { return (classes >> std::fpclassify(a) & 1) != 0; }),
         d.target(0, kPred), {d.source(1, d.type()), wanted});
  });
}

constexpr auto kAdd = []<class T>(T) { return lanewise([](T a, T b) { return a + b; }); };
constexpr auto kSubtract = []<class T>(T) { return lanewise([](T a, T b) { return a - b; }); };
constexpr auto kMultiply = []<class T>(T) { return lanewise([](T a, T b) { return a * b; }); };
constexpr auto kFused = []<class T>(T) { return lanewise([](T a, T b, T c) { return std::fma(a, b, c); }); };
constexpr auto kNegate = []<class T>(T) { return lanewise([](T a) { return -a; }); };
constexpr auto kMagnitude = []<class T>(T) { return lanewise([](T a) { return std::abs(a); }); };
constexpr auto kRoot = []<class T>(T) { return lanewise([](T a) { return std::sqrt(a); }); };

}  // namespace

void add_float_instructions(InstructionSet& set) {
  set["add"] = arithmetic<kAdd>;
  set["sub"] = arithmetic<kSubtract>;
  set["mul"] = arithmetic<kMultiply>;
  set["fma"] = set["mad"] = arithmetic<kFused>;
  set["neg"] = arithmetic<kNegate>;
  set["abs"] = arithmetic<kMagnitude>;
  set["div"] = divide;
  set["rcp"] = reciprocal;
  set["rsqrt"] = reciprocal_root;
  set["sqrt"] = [](Decoder& d) {
    d.take("approx");
    arithmetic<kRoot>(d);
  };
  set["min"] = extreme<false>;
  set["max"] = extreme<true>;
  set["testp"] = test_class;
  // The sign comes from the first operand, and a NaN keeps its payload.
  set["copysign"] = [](Decoder& d) {
    for_unsigned(d, [&]<class T>(T) {
      static constexpr T kSign = T{1} << (8 * sizeof(T) - 1);
      emit(d, lanewise([](T sign, T value) { return T((sign & kSign) | (value & ~kSign)); }));
    });
  };
  set["ex2"] = power_of_two;
  set["lg2"] = [](Decoder& d) {
    approximation(d, lane_by_lane([](float a) { return static_cast<float>(std::log2(double{a})); }));
  };
  set["sin"] = [](Decoder& d) {
    approximation(d, lane_by_lane([](float a) { return static_cast<float>(std::sin(double{a})); }));
  };
  set["cos"] = [](Decoder& d) {
    approximation(d, lane_by_lane([](float a) { return static_cast<float>(std::cos(double{a})); }));
  };
  set["tanh"] = [](Decoder& d) {
    approximation(d, lane_by_lane([](float a) { return static_cast<float>(std::tanh(double{a})); }));
  };
}

}  // namespace warpcheck::emulator
