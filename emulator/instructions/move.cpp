// Moves between registers, and between address spaces (9.7.9).
#include "emulator/instructions/instruction_set.hpp"
#include "emulator/instructions/lanewise.hpp"

namespace warpcheck::emulator {
namespace {

Operation copy_of(const Type& type) {
  if (type == kPred) return lanewise([](bool a) { return a; });
  return type.bits == 64 ? lanewise([](uint64_t a) { return a; }) : lanewise([](uint32_t a) { return a; });
}

// The clocks count warp instructions, so a run is repeatable and a timed wait ends.
void read_clock(Warp& warp, const Instruction& instruction, Mask lanes) {
  for (const int lane : Lanes{lanes}) warp.set_bits(instruction.output(), lane, 16 * warp.launch->device.executed);
}

// The type of each of `count` parts of the statement's type.
const Type& part_type(Decoder& d, size_t count) {
  if ((count != 2 && count != 4) || d.type().bits / count < 8) Decoder::unsupported("its operands");
  return d.type().bits / count == 32 ? kU32 : kU16;
}

void pack(Decoder& d, size_t count) {
  std::vector<Slot> parts = d.sources(1, part_type(d, count));
  for (size_t bits = d.type().bits / count; parts.size() > 1; bits *= 2) {
    Operation join = lanewise([](uint32_t low, uint32_t high) { return low | uint64_t{high} << 32; });
    if (bits == 16) join = lanewise([](uint32_t low, uint32_t high) { return (low & 0xffff) | high << 16; });
    if (bits == 8) join = lanewise([](uint32_t low, uint32_t high) { return (low & 0xff) | (high & 0xff) << 8; });
    std::vector<Slot> joined;
    for (size_t i = 0; i < parts.size(); i += 2) {
      joined.push_back(parts.size() == 2 ? d.target(0, d.type()) : d.temporary(kU32));
      emit(d, join, joined.back(), {parts[i], parts[i + 1]}).taint = Taint::All;
    }
    parts = joined;
  }
}

void unpack(Decoder& d, size_t count) {
  const Slot whole = compute(d, copy_of(d.type()), {d.source(1, d.type())});
  const std::vector<Slot> parts = d.targets(0, part_type(d, count));
  const size_t bits = d.type().bits / count;
  for_one_of<uint32_t, uint64_t>(d.type().bits == 64 ? kU64 : kU32, false, [&]<class T>(T) {
    for (size_t i = 0; i < count; ++i) {
      emit(d, lanewise([](T a, uint32_t shift, uint32_t mask) { return static_cast<uint32_t>(a >> shift) & mask; }),
           parts[i], {whole, d.constant(kU32, i * bits), d.constant(kU32, (uint64_t{1} << bits) - 1)});
    }
  });
}

void move(Decoder& d) {
  if (d.elements(1).size() > 1) return pack(d, d.elements(1).size());
  if (d.elements(0).size() > 1) return unpack(d, d.elements(0).size());
  const std::string& name = d.operand(1).name;
  const Slot target = d.target(0, d.type());
  if (name == "%clock" || name == "%clock64" || name == "%globaltimer") {
    d.emit(read_clock, {target}, {});
  } else {
    emit(d, copy_of(d.type()), target, {d.source(1, d.type())}).input_format = d.type().format;
  }
}

// The window that a space has among generic addresses. Global, constant and parameter addresses are generic already.
uint64_t take_window(Decoder& d) {
  const int space = d.take_one_of({"shared", "shared::cta", "local", "global", "const", "param"});
  if (space < 0) Decoder::unsupported();
  return space < 2 ? kSharedWindow : space == 2 ? kLocalWindow : 0;
}

void convert_address(Decoder& d) {
  const bool to_space = d.take("to");
  const uint64_t window = take_window(d);
  const Slot address = d.source(1, kU64);
  const Slot target = d.target(0, kU64);
  if (window == 0) {
    emit(d, copy_of(kU64), target, {address});
  } else {
    emit(d,
         to_space ? lanewise([](uint64_t a, uint64_t base) { return a - base; })
                  : lanewise([](uint64_t a, uint64_t base) { return a | base; }),
         target, {address, d.constant(kU64, window)});
  }
}

void is_in_space(Decoder& d) {
  if (d.has("const") || d.has("param")) Decoder::unsupported();
  const Operation test =
      lanewise([](uint64_t a, uint64_t window) { return window == 0 ? a < kSharedWindow : window_of(a) == window; });
  emit(d, test, d.target(0, kPred), {d.source(1, kU64), d.constant(kU64, take_window(d))});
}

}  // namespace

void add_move_instructions(InstructionSet& set) {
  set["mov"] = move;
  set["cvta"] = convert_address;
  set["isspacep"] = is_in_space;
}

}  // namespace warpcheck::emulator
