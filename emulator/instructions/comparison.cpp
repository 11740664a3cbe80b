// Comparison and selection (9.7.6 and 9.7.7).
#include "emulator/instructions/half.hpp"
#include "emulator/instructions/instruction_set.hpp"

namespace warpcheck::emulator {
namespace {

enum class Relation : uint8_t { Less, LessOrEqual, Equal, LessOrGreater, Ordered };

// Each comparison is one of five relations, perhaps with its operands swapped or its result negated.
struct Comparison {
  std::string_view name;
  Relation relation;
  bool swaps;
  bool negates;
};

constexpr Comparison kComparisons[] = {
    {"eq", Relation::Equal, false, false},         {"ne", Relation::LessOrGreater, false, false},
    {"lt", Relation::Less, false, false},          {"le", Relation::LessOrEqual, false, false},
    {"gt", Relation::Less, true, false},           {"ge", Relation::LessOrEqual, true, false},
    {"lo", Relation::Less, false, false},          {"ls", Relation::LessOrEqual, false, false},
    {"hi", Relation::Less, true, false},           {"hs", Relation::LessOrEqual, true, false},
    {"equ", Relation::LessOrGreater, false, true}, {"neu", Relation::Equal, false, true},
    {"ltu", Relation::LessOrEqual, true, true},    {"leu", Relation::Less, true, true},
    {"gtu", Relation::LessOrEqual, false, true},   {"geu", Relation::Less, false, true},
    {"num", Relation::Ordered, false, false},      {"nan", Relation::Ordered, false, true},
};

template <class T>
Operation relation_of(Relation relation) {
  if (relation == Relation::Less) return lanewise([](T a, T b) { return a < b; });
  if (relation == Relation::LessOrEqual) return lanewise([](T a, T b) { return a <= b; });
  if (relation == Relation::Equal) return lanewise([](T a, T b) { return a == b; });
  if constexpr (std::is_floating_point_v<T>) {
    if (relation == Relation::Ordered) return lanewise([](T a, T b) -> bool { return (a == a) & (b == b); });
    return lanewise([](T a, T b) -> bool { return (a < b) | (a > b); });
  } else {
    return lanewise([](T a, T b) { return a != b; });
  }
}

// The modifiers and sources of a setp or a set.
class Test {
 public:
  Test(Decoder& d, const Type& type)
      : d_(d), type_(type), flushes_(d.take("ftz")), logic_(d.take_one_of({"and", "or", "xor"})) {
    for (const Comparison& comparison : kComparisons) {
      if (comparison_ == nullptr && d.take(comparison.name)) comparison_ = &comparison;
    }
    if (comparison_ == nullptr) Decoder::unsupported();
    // The third source may also be a destination, so it is read first.
    if (logic_ >= 0) other_ = compute(d, lanewise([](bool c) { return c; }), {d.source(3, kPred)});
  }

  void emit_into(Slot target, bool upper_half, bool opposite) {
    Slot a = value(1, upper_half);
    Slot b = value(2, upper_half);
    if (comparison_->swaps) std::swap(a, b);
    const auto compare = [&]<class T>(T) {
      Instruction& instruction = emit(d_, relation_of<T>(comparison_->relation), target, {a, b});
      instruction.detail = comparison_->negates != opposite ? kAllLanes : 0;
      instruction.compares = true;
      instruction.tests_equality =
          comparison_->relation == Relation::Equal || comparison_->relation == Relation::LessOrGreater;
    };
    if (type_.is_float()) {
      for_floats(type_.is_half() ? kF32 : type_, compare);
    } else {
      for_integers(type_, compare);
    }
    if (logic_ == 0)
      emit(d_, lanewise([](bool p, bool c) { return p && c; }), target, {target, other_}).taint = Taint::ZeroAbsorbs;
    if (logic_ == 1)
      emit(d_, lanewise([](bool p, bool c) { return p || c; }), target, {target, other_}).taint = Taint::TrueAbsorbs;
    if (logic_ == 2) emit(d_, lanewise([](bool p, bool c) { return p != c; }), target, {target, other_});
  }

 private:
  Slot value(size_t operand, bool upper_half) {
    const Slot slot = d_.source(operand, type_);
    if (type_.is_half()) return widened(d_, type_, slot, upper_half, flushes_);
    return flushes_ && type_ == kF32 ? flushed(d_, slot) : slot;
  }

  Decoder& d_;
  Type type_;
  bool flushes_;
  int logic_;
  const Comparison* comparison_ = nullptr;
  Slot other_ = 0;
};

void select(Decoder& d, const Type& type, Slot target, Slot a, Slot b, Slot condition) {
  const Operation choose = type.bits == 64 ? lanewise([](uint64_t x, uint64_t y, bool p) { return p ? x : y; })
                                           : lanewise([](uint32_t x, uint32_t y, bool p) { return p ? x : y; });
  Instruction& instruction = emit(d, choose, target, {a, b, condition});
  instruction.taint = Taint::Select;
  instruction.input_format = type.format;
}

// In p|q, q is the opposite of p, or the upper half's result for a packed type.
void set_predicate(Decoder& d) {
  Test test(d, d.type());
  const std::vector<Slot> targets = d.targets(0, kPred);
  for (size_t i = 0; i < targets.size(); ++i)
    test.emit_into(targets[i], i == 1 && d.type().is_packed(), i == 1 && !d.type().is_packed());
}

// True is 1.0 for a float result, and all ones for an integer.
void set_value(Decoder& d) {
  const Type& result = d.type(0);
  const bool packed = d.type(1).is_packed();
  uint32_t truth = UINT32_MAX;
  if (result.is_float()) truth = result == kF32 ? 0x3f800000 : result.name.starts_with('b') ? 0x3f80 : 0x3c00;
  Test test(d, d.type(1));
  std::vector<Slot> halves;
  for (int half = 0; half < (packed ? 2 : 1); ++half) {
    const Slot holds = d.temporary(kPred);
    test.emit_into(holds, half == 1, false);
    halves.push_back(packed ? d.temporary(kU32) : d.target(0, result));
    select(d, kU32, halves.back(), d.constant(kU32, truth), d.constant(kU32, 0), holds);
  }
  if (packed) emit_packed(d, d.target(0, result), halves[0], halves[1]);
}

void select_by_sign(Decoder& d) {
  Slot sign = d.source(3, d.type(1));
  if (d.take("ftz")) sign = flushed(d, sign);
  const Slot holds = compute(
      d, d.type(1) == kF32 ? lanewise([](float c) { return c >= 0; }) : lanewise([](int32_t c) { return c >= 0; }),
      {sign});
  select(d, d.type(), d.target(0, d.type()), d.source(1, d.type()), d.source(2, d.type()), holds);
}

}  // namespace

void add_comparison_instructions(InstructionSet& set) {
  set["setp"] = set_predicate;
  set["set"] = set_value;
  set["slct"] = select_by_sign;
  set["selp"] = [](Decoder& d) {
    select(d, d.type(), d.target(0, d.type()), d.source(1, d.type()), d.source(2, d.type()), d.source(3, kPred));
  };
}

}  // namespace warpcheck::emulator
