#include "emulator/checks/feedback.hpp"

#include <cmath>

namespace warpcheck::emulator {
namespace {

constexpr uint32_t kFeaturesPerInstruction = 4;
// Operands are costly to pass on, so only an instruction's first few runs in a launch do.
constexpr uint8_t kComparedVisits = 2;

uint8_t& counter(const Launch& launch, uint32_t feature) {
  const std::span<uint8_t> counters = launch.device.settings.feedback.counters;
  return counters[(launch.program.feedback_base + feature) & (counters.size() - 1)];
}

uint8_t& counter(const Warp& warp, const Instruction& instruction, uint32_t feature) {
  return counter(*warp.launch, instruction.pc * kFeaturesPerInstruction + feature);
}

// 0 for none of the active lanes, 1 for all, 2 for some.
uint32_t split_of(Mask active, Mask chosen) { return chosen == 0 ? 0 : chosen == active ? 1 : 2; }

template <class Word>
void feed_classes(Warp& warp, const Instruction& instruction, Mask lanes, Word least_normal, Word infinity) {
  const Word* const words = warp.lanes<Word>(instruction.output());
  const Word magnitude_bits = infinity | (least_normal - 1);
  const Mask unusual = lanes & lanes_where([&](int lane) {
                         return (words[lane] & magnitude_bits) - least_normal >= infinity - least_normal;
                       });
  for (const int lane : Lanes{unusual}) {
    const Word magnitude = words[lane] & magnitude_bits;
    counter(warp, instruction, (magnitude != 0) + (magnitude >= infinity) + (magnitude > infinity)) = 1;
  }
}

}  // namespace

void feed_launch(Launch& launch) {
  launch.visits.assign(launch.program.code.size(), 0);
  auto feature = static_cast<uint32_t>(launch.program.code.size() * kFeaturesPerInstruction);
  for (const uint64_t extent : {uint64_t{launch.grid.x}, uint64_t{launch.grid.y}, uint64_t{launch.grid.z},
                                launch.block.count(), launch.dynamic_shared_bytes}) {
    counter(launch, feature + static_cast<uint32_t>(std::bit_width(extent))) = 1;
    feature += 33;
  }
}

void feed_branch(const Warp& warp, const Instruction& instruction, Mask active, Mask taken) {
  // Counts stop early: the fuzzer should not be drawn toward ever larger tensors.
  uint8_t& count = counter(warp, instruction, split_of(active, taken));
  if (count < 3) ++count;
}

void feed_result(Warp& warp, const Instruction& instruction, Mask lanes) {
  switch (instruction.result_format) {
    case Format::Float32: return feed_classes<uint32_t>(warp, instruction, lanes, 1U << 23, 0xffU << 23);
    case Format::Float64:
      return feed_classes<uint64_t>(warp, instruction, lanes, uint64_t{1} << 52, uint64_t{0x7ff} << 52);
    case Format::Float16:
    case Format::Float16x2: return feed_classes<uint32_t>(warp, instruction, lanes, 0x400, 0x7c00);
    case Format::BFloat16:
    case Format::BFloat16x2: return feed_classes<uint32_t>(warp, instruction, lanes, 0x80, 0x7f80);
    case Format::Bits: break;
  }
  if (instruction.output_count == 0) return;
  const bool selects = instruction.taint == Taint::Select;
  if (selects || warp.launch->program.banks[instruction.output()] == Bank::Predicate) {
    const Mask chosen = warp.predicate(selects ? instruction.input(2) : instruction.output());
    counter(warp, instruction, split_of(lanes, chosen & lanes)) = 1;
  }
  if (!instruction.compares) return;
  Launch& launch = *warp.launch;
  const uint32_t pc = instruction.pc;
  const auto compared = launch.device.settings.feedback.compared;
  if (compared == nullptr || launch.visits[pc] == kComparedVisits) return;
  ++launch.visits[pc];
  const int lane = first_lane(lanes);
  compared(launch.program.feedback_base + pc, warp.bits(instruction.input(0), lane),
           warp.bits(instruction.input(1), lane), instruction.tests_equality);
}

}  // namespace warpcheck::emulator
