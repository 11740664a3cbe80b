// Logic, shifts and bit fields (9.7.1 and 9.7.8).
#include <algorithm>
#include <functional>

#include "emulator/instructions/instruction_set.hpp"
#include "emulator/instructions/lanewise.hpp"

namespace warpcheck::emulator {
namespace {

template <class T>
constexpr uint32_t kWidth = 8 * sizeof(T);

template <class Define>
void for_words(Decoder& d, bool is_signed, Define define) {
  for_one_of<uint32_t, uint64_t, int32_t, int64_t>(d.type(), is_signed, define);
}

template <class Logic>
void combine_predicates(Warp& warp, const Instruction& instruction, Mask lanes) {
  Mask& result = warp.predicate(instruction.output());
  result = merge(result, Logic{}(warp.predicate(instruction.input(0)), warp.predicate(instruction.input(1))), lanes);
}

template <class Logic, Taint ForPredicates, Taint ForValues>
void logic(Decoder& d) {
  if (d.type() == kPred) {
    emit(d, {combine_predicates<Logic>, &kPred, {&kPred, &kPred}}).taint = ForPredicates;
  } else {
    for_unsigned(d,
                 [&]<class T>(T) { emit(d, lanewise([](T a, T b) { return T(Logic{}(a, b)); })).taint = ForValues; });
  }
}

void invert(Decoder& d) {
  if (d.type() != kPred) return for_unsigned(d, [&]<class T>(T) { emit(d, lanewise([](T a) { return T(~a); })); });
  emit(d, {combine_predicates<std::bit_xor<>>, &kPred, {&kPred, &kPred}}, d.target(0, kPred),
       {d.source(1, kPred), d.constant(kPred, 1)});
}

// A count beyond the width is clamped, where C++ leaves it undefined.
template <class T>
T shift_left(T value, uint32_t count) {
  return count < kWidth<T> ? T(WordOf<T>(value) << (count & (kWidth<T> - 1))) : T(0);
}

template <class T>
T shift_right(T value, uint32_t count) {
  const T shifted = T(value >> std::min(count, kWidth<T> - 1));
  return std::is_signed_v<T> || count < kWidth<T> ? shifted : T(0);
}

template <class T>
T low_bits(uint32_t count) {
  return T(~shift_left(T(~T(0)), count));
}

template <class T>
T extract_field(T value, uint32_t position, uint32_t length) {
  length &= 0xff;
  if (length == 0) return 0;
  const uint32_t unused = kWidth<T> - std::min(length, kWidth<T>);
  return shift_right(shift_left(shift_right(value, position & 0xff), unused), unused);
}

template <class T>
T insert_field(T field, T base, uint32_t position, uint32_t length) {
  const T mask = shift_left(low_bits<T>(length & 0xff), position & 0xff);
  return (base & ~mask) | (shift_left(field, position & 0xff) & mask);
}

// The highest bit that differs from the sign.
template <class T>
uint32_t find_top_bit(T value) {
  const auto bits = static_cast<WordOf<T>>(std::is_signed_v<T> && value >> (kWidth<T> - 1) != 0 ? ~value : value);
  return static_cast<uint32_t>(std::bit_width(bits)) - 1;
}

uint32_t find_nth_set(uint32_t mask, uint32_t base, int32_t offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) != 0 ? base : UINT32_MAX;
  int64_t remaining = std::abs(int64_t{offset});
  for (uint32_t position = base; position<32; position += offset> 0 ? 1 : UINT32_MAX) {
    if ((mask >> position & 1) != 0 && --remaining == 0) return position;
  }
  return UINT32_MAX;
}

uint32_t look_up_logic(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
  uint32_t result = 0;
  for (uint32_t row = 0; row < 8; ++row) {
    result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c) & -(table >> row & 1);
  }
  return result;
}

// Each nibble of the selector picks a byte of b:a; its top bit asks for that byte's sign in place of the byte.
uint32_t permute_bytes(uint32_t a, uint32_t b, uint32_t selector) {
  uint32_t result = 0;
  for (uint32_t i = 0; i < 4; ++i, selector >>= 4) {
    const uint32_t byte = ((selector & 4) != 0 ? b : a) >> 8 * (selector & 3) & 0xff;
    result |= ((selector & 8) != 0 ? (byte >> 7) * 0xff : byte) << 8 * i;
  }
  return result;
}

void permute(Decoder& d) {
  // For each named mode, the four selectors that its two control bits choose from.
  static constexpr uint64_t kModes[] = {0x6543'5432'4321'3210, 0x0123'7012'6701'5670, 0x3333'2222'1111'0000,
                                        0x3333'3222'3211'3210, 0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  Slot selector = d.source(3, kU32);
  if (const int mode = d.take_one_of({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"}); mode >= 0) {
    selector =
        compute(d, lanewise([](uint32_t c, uint64_t table) { return static_cast<uint32_t>(table >> 16 * (c & 3)); }),
                {selector, d.constant(kU64, kModes[mode])});
  }
  emit(d, lanewise([](uint32_t a, uint32_t b, uint32_t c) { return permute_bytes(a, b, c); }), d.target(0, kU32),
       {d.source(1, kU32), d.source(2, kU32), selector})
      .taint = Taint::All;
}

// A count under .clamp or .wrap, in [0, 32].
Slot limited_count(Decoder& d, size_t operand, bool clamps) {
  return compute(
      d, clamps ? lanewise([](uint32_t n) { return n < 32 ? n : 32; }) : lanewise([](uint32_t n) { return n & 31; }),
      {d.source(operand, kU32)});
}

bool take_clamp(Decoder& d) { return d.take_one_of({"clamp", "wrap"}) == 0; }

void funnel_shift(Decoder& d) {
  const Operation shift =
      d.take_one_of({"l", "r"}) == 0
          ? lanewise([](uint32_t a, uint32_t b, uint32_t n) { return shift_left(b, n) | shift_right(a, 32 - n); })
          : lanewise([](uint32_t a, uint32_t b, uint32_t n) { return shift_left(b, 32 - n) | shift_right(a, n); });
  emit(d, shift, d.target(0, kU32), {d.source(1, kU32), d.source(2, kU32), limited_count(d, 3, take_clamp(d))}).taint =
      Taint::All;
}

}  // namespace

void add_bit_instructions(InstructionSet& set) {
  set["and"] = logic<std::bit_and<>, Taint::ZeroAbsorbs, Taint::ZeroAbsorbs>;
  set["or"] = logic<std::bit_or<>, Taint::TrueAbsorbs, Taint::All>;
  set["xor"] = logic<std::bit_xor<>, Taint::Any, Taint::Any>;
  set["not"] = invert;
  set["cnot"] = [](Decoder& d) {
    for_unsigned(d, [&]<class T>(T) { emit(d, lanewise([](T a) { return T(a == 0); })); });
  };
  set["lop3"] = [](Decoder& d) {
    emit(d, lanewise([](uint32_t a, uint32_t b, uint32_t c, uint32_t table) { return look_up_logic(a, b, c, table); }))
        .taint = Taint::All;
  };
  set["shl"] = [](Decoder& d) {
    for_unsigned(d, [&]<class T>(T) { emit(d, lanewise([](T a, uint32_t n) { return shift_left(a, n); })); });
  };
  set["shr"] = [](Decoder& d) {
    for_integers(d.type(), [&]<class T>(T) { emit(d, lanewise([](T a, uint32_t n) { return shift_right(a, n); })); });
  };
  set["shf"] = funnel_shift;
  set["prmt"] = permute;
  set["popc"] = [](Decoder& d) {
    for_words(d, false, [&]<class T>(T) { emit(d, lane_by_lane([](WordOf<T> a) { return std::popcount(a); })); });
  };
  set["clz"] = [](Decoder& d) {
    for_words(d, false, [&]<class T>(T) { emit(d, lane_by_lane([](WordOf<T> a) { return std::countl_zero(a); })); });
  };
  set["brev"] = [](Decoder& d) {
    for_one_of<uint32_t, uint64_t>(d.type(), false, [&]<class T>(T) {
      emit(d, lane_by_lane([](T a) {
             T reversed = 0;
             for (uint32_t bit = 0; bit < kWidth<T>; ++bit) reversed = reversed << 1 | (a >> bit & 1);
             return reversed;
           }));
    });
  };
  set["bfind"] = [](Decoder& d) {
    for_words(d, d.type().is_signed(), [&]<class T>(T) {
      emit(d, d.take("shiftamt") ? lane_by_lane([](T a) {
             return find_top_bit(a) == UINT32_MAX ? UINT32_MAX : kWidth<T> - 1 - find_top_bit(a);
           })
                                 : lane_by_lane([](T a) { return find_top_bit(a); }));
    });
  };
  set["bfe"] = [](Decoder& d) {
    for_words(d, d.type().is_signed(), [&]<class T>(T) {
      emit(d, lanewise([](T a, uint32_t at, uint32_t n) { return extract_field(a, at, n); }));
    });
  };
  set["bfi"] = [](Decoder& d) {
    for_one_of<uint32_t, uint64_t>(d.type(), false, [&]<class T>(T) {
      emit(d, lanewise([](T a, T b, uint32_t at, uint32_t n) { return insert_field(a, b, at, n); })).taint = Taint::All;
    });
  };
  set["bmsk"] = [](Decoder& d) {
    const bool clamps = take_clamp(d);
    emit(d, lanewise([](uint32_t at, uint32_t n) { return shift_left(low_bits<uint32_t>(n), at); }), d.target(0, kU32),
         {limited_count(d, 1, clamps), limited_count(d, 2, clamps)});
  };
  set["szext"] = [](Decoder& d) {
    for_one_of<uint32_t, int32_t>(d.type(), d.type().is_signed(), [&]<class T>(T) {
      emit(d, lanewise([](T a, uint32_t n) { return extract_field(a, 0, n); }), d.target(0, kU32),
           {d.source(1, kU32), limited_count(d, 2, take_clamp(d))});
    });
  };
  set["fns"] = [](Decoder& d) {
    emit(d,
         lane_by_lane([](uint32_t mask, uint32_t base, int32_t offset) { return find_nth_set(mask, base, offset); }));
  };
}

}  // namespace warpcheck::emulator
