// Integer arithmetic (9.7.1 and 9.7.2).
#include <algorithm>
#include <limits>

#include "emulator/instructions/instruction_set.hpp"
#include "emulator/instructions/lanewise.hpp"

namespace warpcheck::emulator {
namespace {

template <class T>
using Twice = std::conditional_t<
    std::is_signed_v<T>,
    std::conditional_t<sizeof(T) == 2, int32_t, std::conditional_t<sizeof(T) == 4, int64_t, __int128_t>>,
    std::conditional_t<sizeof(T) == 2, uint32_t, std::conditional_t<sizeof(T) == 4, uint64_t, __uint128_t>>>;

// Unsigned and at least as wide as int, so that arithmetic wraps.
template <class T>
WordOf<T> wrapping(T value) {
  return static_cast<WordOf<T>>(value);
}

template <class T>
T high_product(T a, T b) {
  return static_cast<T>(Twice<T>{a} * b >> 8 * sizeof(T));
}

int32_t clamp32(int64_t value) { return static_cast<int32_t>(std::clamp<int64_t>(value, INT32_MIN, INT32_MAX)); }

Operation adder(const Type& type) {
  return type.bits == 64 ? lanewise([](uint64_t a, uint64_t b) { return a + b; })
                         : lanewise([](uint32_t a, uint32_t b) { return a + b; });
}

// a + b + carry, where a subtraction is a + ~b + 1 and its carry flag is the borrow.
void with_carry(Decoder& d, Slot a, Slot b, bool carry_in, bool subtracts) {
  const bool carry_out = d.take("cc");
  for_one_of<uint32_t, uint64_t>(d.type(), false, [&]<class T>(T) {
    const Slot carry = carry_in ? d.carry_flag() : d.constant(kPred, 0);
    const Slot sum = compute(d,
                             subtracts ? lanewise([](T x, T y, bool c) { return T(x - y - c); })
                                       : lanewise([](T x, T y, bool c) { return T(x + y + c); }),
                             {a, b, carry});
    if (carry_out) {
      emit(d,
           subtracts ? lanewise([](T x, T y, bool c) { return c ? x <= y : x < y; })
                     : lanewise([](T x, T y, bool c) { return c ? x >= T(~y) : x > T(~y); }),
           d.carry_flag(), {a, b, carry});
    }
    emit(d, lanewise([](T x) { return x; }), d.target(0, d.type()), {sum});
  });
}

void add_or_subtract(Decoder& d) {
  const bool subtracts = d.opcode().starts_with("sub");
  const bool carry_in = d.opcode().ends_with('c');
  if (carry_in || d.has("cc")) return with_carry(d, d.source(1, d.type()), d.source(2, d.type()), carry_in, subtracts);
  if (d.type() == kS32 && d.take("sat")) {
    emit(d, subtracts ? lanewise([](int32_t a, int32_t b) { return clamp32(int64_t{a} - b); })
                      : lanewise([](int32_t a, int32_t b) { return clamp32(int64_t{a} + b); }));
    return;
  }
  for_unsigned(d, [&]<class T>(T) {
    emit(d, subtracts ? lanewise([](T a, T b) { return T(a - b); }) : lanewise([](T a, T b) { return T(a + b); }));
  });
}

Operation product(Decoder& d) {
  const int part = d.take_one_of({"lo", "hi", "wide"});
  Operation operation{};
  if (part == 0)
    for_unsigned(d, [&]<class T>(T) { operation = lanewise([](T a, T b) { return T(wrapping(a) * b); }); });
  if (part == 1)
    for_integers(d.type(), [&]<class T>(T) { operation = lanewise([](T a, T b) { return high_product(a, b); }); });
  if (part == 2) {
    for_one_of<uint16_t, uint32_t, int16_t, int32_t>(d.type(), d.type().is_signed(), [&]<class T>(T) {
      operation = lanewise([](T a, T b) { return Twice<T>(Twice<T>{a} * b); });
    });
  }
  if (part < 0) Decoder::unsupported();
  return operation;
}

// The product of the operands' low 24 bits.
Operation product24(Decoder& d) {
  static constexpr auto signed48 = [](int32_t a, int32_t b) { return int64_t{a << 8 >> 8} * (b << 8 >> 8); };
  static constexpr auto unsigned48 = [](uint32_t a, uint32_t b) { return uint64_t{a & 0xffffff} * (b & 0xffffff); };
  const bool high = d.take_one_of({"lo", "hi"}) == 1;
  if (d.type() == kS32) {
    return high ? lanewise([](int32_t a, int32_t b) { return static_cast<int32_t>(signed48(a, b) >> 16); })
                : lanewise([](int32_t a, int32_t b) { return static_cast<int32_t>(signed48(a, b)); });
  }
  return high ? lanewise([](uint32_t a, uint32_t b) { return static_cast<uint32_t>(unsigned48(a, b) >> 16); })
              : lanewise([](uint32_t a, uint32_t b) { return static_cast<uint32_t>(unsigned48(a, b)); });
}

void multiply_add(Decoder& d) {
  const bool carries = d.opcode() == "madc" || d.has("cc");
  if (d.opcode() == "mad" && !carries && d.take("lo")) {
    return for_unsigned(d, [&]<class T>(T) {
      emit(d, lanewise([](T a, T b, T c) { return T(wrapping(a) * b + c); })).taint = Taint::ZeroAbsorbs;
    });
  }
  const Operation multiply = d.opcode() == "mad24" ? product24(d) : product(d);
  const Slot part = compute(d, multiply, {d.source(1, d.type()), d.source(2, d.type())});
  const Slot addend = d.source(3, *multiply.result);
  if (carries) return with_carry(d, part, addend, d.opcode() == "madc", false);
  emit(d, adder(*multiply.result), d.target(0, *multiply.result), {part, addend});
}

// A division by zero does not trap, and its value is unspecified.
template <class T>
T quotient(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? static_cast<T>(-wrapping(a)) : static_cast<T>(a / b);
}

// Element `index` of a word that packs elements of `Bits` bits.
template <int Bits>
int32_t packed(uint32_t word, uint32_t index, bool is_signed) {
  const uint32_t top = word << (32 - Bits - Bits * index);
  return is_signed ? static_cast<int32_t>(top) >> (32 - Bits) : static_cast<int32_t>(top >> (32 - Bits));
}

// The last operand holds the two signs, and the first byte of b to use.
template <int Bits>
void dot_product(Decoder& d) {
  const uint32_t first = Bits == 16 && d.take_one_of({"lo", "hi"}) == 1 ? 2 : 0;
  const Slot mode = d.constant(kU32, first << 2 | (d.type(1).is_signed() ? 2 : 0) | (d.type(0).is_signed() ? 1 : 0));
  const Operation dot = lanewise([](uint32_t a, uint32_t b, uint32_t sum, uint32_t how) {
    for (uint32_t i = 0; i < 32 / Bits; ++i)
      sum += packed<Bits>(a, i, (how & 1) != 0) * packed<8>(b, (i + (how >> 2)) & 3, (how & 2) != 0);
    return sum;
  });
  emit(d, dot, d.target(0, kU32), {d.source(1, kU32), d.source(2, kU32), d.source(3, kU32), mode});
}

}  // namespace

void add_integer_instructions(InstructionSet& set) {
  set["add"] = set["sub"] = set["addc"] = set["subc"] = add_or_subtract;
  set["mul"] = [](Decoder& d) { emit(d, product(d)).taint = Taint::ZeroAbsorbs; };
  set["mul24"] = [](Decoder& d) { emit(d, product24(d)).taint = Taint::ZeroAbsorbs; };
  set["mad"] = set["madc"] = set["mad24"] = multiply_add;
  set["div"] = [](Decoder& d) {
    for_integers(d.type(), [&]<class T>(T) { emit(d, lane_by_lane([](T a, T b) { return quotient(a, b); })); });
  };
  set["rem"] = [](Decoder& d) {
    for_integers(d.type(), [&]<class T>(T) {
      emit(d, lane_by_lane([](T a, T b) { return T(wrapping(a) - wrapping(quotient(a, b)) * wrapping(b)); }));
    });
  };
  set["neg"] = [](Decoder& d) { for_unsigned(d, [&]<class T>(T) { emit(d, lanewise([](T a) { return T(-a); })); }); };
  set["abs"] = [](Decoder& d) {
    for_one_of<int16_t, int32_t, int64_t>(
        d.type(), true, [&]<class T>(T) { emit(d, lanewise([](T a) { return a < 0 ? T(-wrapping(a)) : a; })); });
  };
  set["min"] = [](Decoder& d) {
    for_integers(d.type(), [&]<class T>(T) { emit(d, lanewise([](T a, T b) { return a < b ? a : b; })); });
  };
  set["max"] = [](Decoder& d) {
    for_integers(d.type(), [&]<class T>(T) { emit(d, lanewise([](T a, T b) { return a < b ? b : a; })); });
  };
  set["sad"] = [](Decoder& d) {
    for_integers(d.type(), [&]<class T>(T) {
      emit(d, lane_by_lane(
                  [](T a, T b, T c) { return T(wrapping(c) + wrapping(std::max(a, b)) - wrapping(std::min(a, b))); }));
    });
  };
  set["dp4a"] = dot_product<8>;
  set["dp2a"] = dot_product<16>;
}

}  // namespace warpcheck::emulator
