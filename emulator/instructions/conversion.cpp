// cvt (9.7.9.21).
#include <algorithm>
#include <cmath>
#include <limits>

#include "emulator/instructions/half.hpp"
#include "emulator/instructions/instruction_set.hpp"

namespace warpcheck::emulator {
namespace {

constexpr const SmallFormat* kFormats[] = {&kHalf, &kBFloat16, &kTf32, &kE4M3, &kE5M2};

uint32_t format_index(const Type& type) {
  return type.name.starts_with("f16")    ? 0
         : type.name.starts_with("bf16") ? 1
         : type.name == "tf32"           ? 2
         : type.name == "e4m3x2"         ? 3
                                         : 4;
}

template <class Define>
void for_any_integer(const Type& type, Define define) {
  for_one_of<uint8_t, uint16_t, uint32_t, uint64_t, int8_t, int16_t, int32_t, int64_t>(type, type.is_signed(), define);
}

// The source with its sign or zeros filled in up to a whole word.
Slot whole_word(Decoder& d, const Type& from) {
  Slot value = d.source(1, from);
  if (from.bits >= 32) return value;
  for_one_of<uint8_t, uint16_t, int8_t, int16_t>(from, from.is_signed(), [&]<class T>(T) {
    value = compute(d, lanewise([](T a) { return int32_t{a}; }), {value});
  });
  return value;
}

template <class Define>
void for_word_of(const Type& from, Define define) {
  for_one_of<uint32_t, uint64_t, int32_t, int64_t>(from.bits == 64 ? kU64 : kU32, from.is_signed(), define);
}

Slot clamp_integer(Decoder& d, const Type& to, const Type& from, Slot value) {
  const uint64_t greatest = UINT64_MAX >> (64 - to.bits + (to.is_signed() ? 1 : 0));
  for_word_of(from, [&]<class T>(T) {
    const Operation clamp = lane_by_lane(
        [](T a, int64_t lo, uint64_t hi) { return static_cast<uint64_t>(std::clamp<__int128_t>(a, lo, hi)); });
    value = compute(d, clamp, {value, d.constant(kU64, to.is_signed() ? ~greatest : 0), d.constant(kU64, greatest)});
  });
  return value;
}

void integer_from_integer(Decoder& d, const Type& to, const Type& from) {
  const bool clamps = d.take("sat");
  const Slot value = clamps ? clamp_integer(d, to, from, whole_word(d, from)) : whole_word(d, from);
  for_any_integer(to, [&]<class To>(To) {
    Operation convert = lanewise([](uint32_t a) { return static_cast<To>(a); });
    if (from.is_signed() && to.bits == 64) convert = lanewise([](int32_t a) { return int64_t{a}; });
    if (from.bits == 64 || clamps) convert = lanewise([](uint64_t a) { return static_cast<To>(a); });
    emit(d, convert, d.target(0, to), {value});
  });
}

// A float source as a float32, or as itself if it is a float64, rounded to a whole number if the statement asks.
Slot float_source(Decoder& d, const Type& from, size_t operand) {
  Slot value = d.source(operand, from);
  if (from.is_half() && !from.is_packed()) {
    value = widened(d, from, value, false, false);
  } else if (from != kF32 && from != kF64) {
    Decoder::unsupported("its type");
  }
  if (d.has("ftz") && from == kF32) value = flushed(d, value);
  const int whole = d.take_one_of({"rni", "rzi", "rmi", "rpi"});
  for_floats(from == kF64 ? kF64 : kF32, [&]<class T>(T) {
    if (whole == 0) value = compute(d, lanewise([](T a) { return std::nearbyint(a); }), {value});
    if (whole == 1) value = compute(d, lanewise([](T a) { return std::trunc(a); }), {value});
    if (whole == 2) value = compute(d, lanewise([](T a) { return std::floor(a); }), {value});
    if (whole == 3) value = compute(d, lanewise([](T a) { return std::ceil(a); }), {value});
  });
  return value;
}

// It clamps. A NaN gives 0, or only the top bit if the source is a float64 or the result has 64 bits.
template <class To, class From>
To to_integer(From value) {
  using Limits = std::numeric_limits<To>;
  if (value != value) return sizeof(From) == 8 || sizeof(To) == 8 ? To(uint64_t{1} << (8 * sizeof(To) - 1)) : To(0);
  if (value <= static_cast<From>(Limits::min())) return Limits::min();
  return value >= static_cast<From>(Limits::max()) ? Limits::max() : static_cast<To>(value);
}

void integer_from_float(Decoder& d, const Type& to, const Type& from) {
  const Slot value = float_source(d, from, 1);
  d.take("sat");
  d.take("ftz");
  for_any_integer(to, [&]<class To>(To) {
    emit(d, from == kF64 ? lane_by_lane([](double a) { return to_integer<To>(a); }) : lane_by_lane([](float a) {
           return to_integer<To>(a);
         }),
         d.target(0, to), {value});
  });
}

// Rounded to odd, so that the rounding to a small format is the only one that counts.
template <class T>
double to_odd_double(T value) {
  const bool negative = std::is_signed_v<T> && static_cast<int64_t>(value) < 0;
  uint64_t magnitude = negative ? -static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
  if (magnitude >> 53 != 0 && (magnitude & 0x7ff) != 0) magnitude = (magnitude & ~uint64_t{0x7ff}) | 0x800;
  return negative ? -static_cast<double>(magnitude) : static_cast<double>(magnitude);
}

void small_from_any(Decoder& d, const Type& to, const Type& from) {
  const Rounding rounding = d.take("rna") ? Rounding::NearestAway : take_rounding(d);
  const bool finite = d.take("satfinite");
  const int clamp = d.take_one_of({"sat", "relu"});
  const bool is_common =
      from.is_float() && from != kF64 && to.is_half() && rounding == Rounding::Nearest && !finite && clamp < 0;
  const Slot mode = d.constant(kU32, format_index(to) << 4 | static_cast<uint32_t>(rounding) << 1 | (finite ? 1 : 0));
  std::vector<Slot> parts;
  for (size_t operand = 1; operand <= (to.is_packed() ? 2 : 1); ++operand) {
    parts.push_back(to.is_packed() || to.name == "tf32" ? d.temporary(kU32) : d.target(0, to));
    Slot value = from.is_float() ? float_source(d, from, operand) : whole_word(d, from);
    if (is_common) {
      emit_narrowed(d, to, parts.back(), value);
      continue;
    }
    if (!from.is_float()) {
      for_word_of(from,
                  [&]<class T>(T) { value = compute(d, lane_by_lane([](T a) { return to_odd_double(a); }), {value}); });
    } else if (from != kF64) {
      value = compute(d, lanewise([](float a) { return double{a}; }), {value});
    }
    if (clamp == 0) value = compute(d, lanewise([](double a) { return saturate(a); }), {value});
    if (clamp == 1) value = compute(d, lanewise([](double a) { return a <= 0 ? 0.0 : a; }), {value});
    const Operation round = lane_by_lane(
        [](double a, uint32_t how) { return narrow(a, *kFormats[how >> 4], Rounding(how >> 1 & 7), (how & 1) != 0); });
    emit(d, round, parts.back(), {value, mode}).result_format =
        to.is_half() && !to.is_packed() ? to.format : Format::Bits;
  }
  d.take("ftz");
  // The first source goes to the upper part.
  if (to.name == "tf32") emit(d, lanewise([](uint32_t a) { return a << 13; }), d.target(0, to), parts);
  if (to.is_packed() && to.bits == 32) emit_packed(d, d.target(0, to), parts[1], parts[0]);
  if (to.is_packed() && to.bits == 16)
    emit(d, lanewise([](uint32_t a, uint32_t b) { return a << 8 | b; }), d.target(0, to), parts);
}

void halves_from_float8(Decoder& d, const Type& to, const Type& from) {
  if (to.name != "f16x2") Decoder::unsupported("its type");
  d.take("rn");
  const Operation convert = lane_by_lane([](uint32_t a, uint32_t format) {
    return nearest_half(widen(a & 0xff, *kFormats[format])) | nearest_half(widen(a >> 8 & 0xff, *kFormats[format]))
                                                                  << 16;
  });
  emit(d, convert, d.target(0, to), {d.source(1, from), d.constant(kU32, format_index(from))});
}

void float_from_any(Decoder& d, const Type& to, const Type& from) {
  for_floats(to, [&]<class To>(To) {
    if (from.is_float()) {
      const Slot value = float_source(d, from, 1);
      return emit_float(d, from == kF64 ? lanewise([](double a) { return static_cast<To>(a); }) : lanewise([](float a) {
                          return To{a};
                        }),
                        {value});
    }
    // The test for zero keeps its sign right when the compiler converts by subtracting and the rounding is downward.
    for_word_of(from, [&]<class T>(T) {
      emit_float(d, lanewise([](T a) { return a == 0 ? To{0} : static_cast<To>(a); }), {whole_word(d, from)});
    });
  });
}

// cvt.pack: two clamped integers side by side, above which come the low bits of a third.
void pack_clamped(Decoder& d) {
  d.take("sat");
  const Type& to = d.type(0);
  if (to.bits > 16 || d.type(1) != kS32) Decoder::unsupported("its type");
  const Operation pack = lane_by_lane([](uint64_t a, uint64_t b, uint32_t rest, uint32_t bits) {
    const uint64_t mask = (uint64_t{1} << bits) - 1;
    return static_cast<uint32_t>((uint64_t{rest} << bits | (a & mask)) << bits | (b & mask));
  });
  emit(d, pack, d.target(0, kU32),
       {clamp_integer(d, to, kS32, d.source(1, kS32)), clamp_integer(d, to, kS32, d.source(2, kS32)),
        to.bits == 8 ? d.source(3, kU32) : d.constant(kU32, 0), d.constant(kU32, to.bits)});
}

void convert(Decoder& d) {
  if (d.take("pack")) return pack_clamped(d);
  const Type& to = d.type(0);
  const Type& from = d.type(1);
  if (!to.is_float()) return from.is_float() ? integer_from_float(d, to, from) : integer_from_integer(d, to, from);
  if (from.is_packed() && from.bits == 16) return halves_from_float8(d, to, from);
  if (to == kF32 || to == kF64) return float_from_any(d, to, from);
  small_from_any(d, to, from);
}

}  // namespace

void add_conversion_instructions(InstructionSet& set) { set["cvt"] = convert; }

}  // namespace warpcheck::emulator
