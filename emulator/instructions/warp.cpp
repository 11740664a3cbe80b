// Shuffles, votes and reductions across a warp (9.7.9.6 and 9.7.13). In each, the last input is the member mask, and
// `lanes` holds every member that has not exited.
#include <algorithm>

#include "emulator/checks/definedness.hpp"
#include "emulator/instructions/instruction_set.hpp"
#include "emulator/instructions/lanewise.hpp"

namespace warpcheck::emulator {
namespace {

enum ShuffleMode : uint32_t { kUp, kDown, kButterfly, kIndex };

void observe_shuffle(Warp& warp, const Instruction& instruction, Mask lanes, const int32_t* from, Mask absent) {
  const Slot value = instruction.input(0);
  Mask undefined = 0;
  for (const int lane : Lanes{lanes}) undefined |= has_lane(warp.undefined[value], from[lane]) ? kLaneBit[lane] : 0;
  Origin origin = warp.origins[value];
  if ((warp.undefined[instruction.input(1)] & lanes) != 0) origin = warp.origins[instruction.input(1)];
  if (absent != 0) origin = origin_here(warp, instruction, first_lane(absent));
  set_undefined(warp, instruction.output(0), lanes, undefined | absent | warp.undefined[instruction.input(1)], origin);
  set_undefined(warp, instruction.output(1), lanes, 0, origin);
  if (warp.births.empty()) return;
  std::array<uint32_t, kLanes> births{};
  for (const int lane : Lanes{lanes}) births[lane] = warp.birth(value, from[lane]);
  blend(&warp.birth(instruction.output(0), 0), births.data(), lanes);
}

template <ShuffleMode Mode>
void shuffle(Warp& warp, const Instruction& instruction, Mask lanes) {
  const uint32_t* const values = warp.lanes<uint32_t>(instruction.input(0));
  const int32_t* const offsets = warp.lanes<int32_t>(instruction.input(1));
  const int32_t* const controls = warp.lanes<int32_t>(instruction.input(2));
  const Mask* const members = warp.lanes<Mask>(instruction.input(3));
  alignas(32) int32_t from[kLanes];
  const Mask in_range = lanes_where([&](int lane) {
    const int32_t b = offsets[lane] & 31;
    const int32_t segment = controls[lane] >> 8 & 31;
    const int32_t limit = (lane & segment) | (controls[lane] & 31 & ~segment);
    const int32_t source = Mode == kUp          ? lane - b
                           : Mode == kDown      ? lane + b
                           : Mode == kButterfly ? lane ^ b
                                                : (lane & segment) | (b & ~segment);
    const bool valid = Mode == kUp ? source >= limit : source <= limit;
    from[lane] = valid ? source : lane;
    return valid;
  });
  // A lane that takes no part has no defined value to give.
  const Mask absent = lanes & lanes_where([&](int lane) { return ((members[lane] & lanes) >> from[lane] & 1) == 0; });
  alignas(32) uint32_t result[kLanes];
  for (int lane = 0; lane < kLanes; ++lane) result[lane] = values[from[lane]];
  for (const int lane : Lanes{absent}) result[lane] = kFreshByte * 0x01010101U;
  if (warp.observed || absent != 0) observe_shuffle(warp, instruction, lanes, from, absent);
  blend(warp.lanes<uint32_t>(instruction.output(0)), result, lanes);
  Mask& predicate = warp.predicate(instruction.output(1));
  predicate = merge(predicate, in_range, lanes);
}

// Calls `reduce(set)` once for each set of lanes that share a member mask. It writes the outputs for those lanes,
// which are undefined if any member's value is.
template <class Reduce>
void for_each_set(Warp& warp, const Instruction& instruction, Mask lanes, bool spreads_undefined, Reduce reduce) {
  const Mask* const members = warp.lanes<Mask>(instruction.operands.back());
  while (lanes != 0) {
    const Mask set = (members[first_lane(lanes)] | kLaneBit[first_lane(lanes)]) & lanes;
    const Mask undefined = warp.undefined[instruction.input(0)] & set;
    const Origin origin = undefined != 0 ? warp.origins[instruction.input(0)] : Origin{};
    reduce(set);
    for (uint32_t i = 0; warp.tainted && i < instruction.output_count; ++i) {
      set_undefined(warp, instruction.output(i), set, spreads_undefined ? (undefined != 0 ? set : 0) : undefined,
                    origin);
    }
    lanes &= ~set;
  }
}

enum VoteMode : uint32_t { kAll, kAny, kUniform, kBallot };

// A ballot's other bits are still good when one lane's vote is undefined.
void vote(Warp& warp, const Instruction& instruction, Mask lanes) {
  for_each_set(warp, instruction, lanes, instruction.detail != kBallot, [&](Mask set) {
    const Mask yes = warp.predicate(instruction.input(0)) & set;
    const uint64_t results[] = {yes == set, yes != 0, yes == set || yes == 0, yes};
    for (const int lane : Lanes{set}) warp.set_bits(instruction.output(), lane, results[instruction.detail]);
  });
}

// `detail` is 1 for match.all.
void match(Warp& warp, const Instruction& instruction, Mask lanes) {
  for_each_set(warp, instruction, lanes, false, [&](Mask set) {
    std::array<uint64_t, kLanes> values{};
    for (const int lane : Lanes{set}) values[lane] = warp.bits(instruction.input(0), lane);
    for (const int lane : Lanes{set}) {
      const Mask same = set & lanes_where([&](int other) { return values[other] == values[lane]; });
      warp.set_bits(instruction.output(0), lane, instruction.detail == 0 || same == set ? same : 0);
      warp.set_bits(instruction.output(1), lane, same == set);
    }
  });
}

enum ReduceMode : uint32_t { kAdd, kMin, kMax, kAnd, kOr, kXor, kSigned = 8 };

void reduce(Warp& warp, const Instruction& instruction, Mask lanes) {
  const uint32_t sign = (instruction.detail & kSigned) != 0 ? 1U << 31 : 0;
  for_each_set(warp, instruction, lanes, true, [&](Mask set) {
    const uint32_t* const values = warp.lanes<uint32_t>(instruction.input(0));
    uint32_t total = values[first_lane(set)];
    for (const int lane : Lanes{set & (set - 1)}) {
      const uint32_t x = values[lane];
      const uint32_t results[] = {total + x,
                                  std::min(total ^ sign, x ^ sign) ^ sign,
                                  std::max(total ^ sign, x ^ sign) ^ sign,
                                  total & x,
                                  total | x,
                                  total ^ x};
      total = results[instruction.detail & ~kSigned];
    }
    for (const int lane : Lanes{set}) warp.lanes<uint32_t>(instruction.output())[lane] = total;
  });
}

void active_mask(Warp& warp, const Instruction& instruction, Mask lanes) {
  for (const int lane : Lanes{lanes}) warp.lanes<uint32_t>(instruction.output())[lane] = lanes;
}

void emit_collective(Decoder& d, Handler run, int mode, const std::vector<Slot>& outputs, std::vector<Slot> inputs) {
  if (mode < 0 || !d.take("sync")) Decoder::unsupported();
  inputs.push_back(d.source(d.operand_count() - 1, kU32));
  Instruction& instruction = d.emit(run, outputs, inputs);
  instruction.flow = Flow::Collective;
  instruction.detail = mode;
}

// The d and p of d|p, where p may be left out.
std::vector<Slot> value_and_predicate(Decoder& d) {
  const std::vector<const ptx::Operand*> parts = d.elements(0);
  return {d.target(*parts[0], kU32), parts.size() > 1 ? d.target(*parts[1], kPred) : d.temporary(kPred)};
}

}  // namespace

void add_warp_instructions(InstructionSet& set) {
  set["shfl"] = [](Decoder& d) {
    static constexpr Handler kModes[] = {shuffle<kUp>, shuffle<kDown>, shuffle<kButterfly>, shuffle<kIndex>};
    const int mode = d.take_one_of({"up", "down", "bfly", "idx"});
    emit_collective(d, kModes[std::max(mode, 0)], mode, value_and_predicate(d),
                    {d.source(1, kU32), d.source(2, kU32), d.source(3, kU32)});
  };
  set["vote"] = [](Decoder& d) {
    emit_collective(d, vote, d.take_one_of({"all", "any", "uni", "ballot"}), {d.target(0, d.type())},
                    {d.source(1, kPred)});
  };
  set["match"] = [](Decoder& d) {
    emit_collective(d, match, d.take_one_of({"any", "all"}), value_and_predicate(d), {d.source(1, d.type())});
  };
  set["redux"] = [](Decoder& d) {
    const int mode = d.type().is_float() ? -1 : d.take_one_of({"add", "min", "max", "and", "or", "xor"});
    emit_collective(d, reduce, mode | (d.type().is_signed() ? int{kSigned} : 0), {d.target(0, kU32)},
                    {d.source(1, kU32)});
  };
  set["activemask"] = [](Decoder& d) { d.emit(active_mask, {d.target(0, kU32)}, {}); };
}

}  // namespace warpcheck::emulator
