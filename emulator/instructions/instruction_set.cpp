#include "emulator/instructions/instruction_set.hpp"

#include "emulator/decode/decoder.hpp"

namespace warpcheck::emulator {
namespace {

InstructionSet collect(std::initializer_list<void (*)(InstructionSet&)> families) {
  InstructionSet set;
  for (const auto add : families) add(set);
  return set;
}

// An opcode such as "add" is defined apart for integers, floats and halves.
void by_type(Decoder& d) {
  static const InstructionSet integers = collect({add_integer_instructions});
  static const InstructionSet floats = collect({add_float_instructions});
  static const InstructionSet halves = collect({add_half_instructions});
  const InstructionSet& family = d.type().is_half() ? halves : d.type().is_float() ? floats : integers;
  const auto definition = family.find(d.opcode());
  if (definition == family.end()) Decoder::unsupported("its type");
  definition->second(d);
}

}  // namespace

const InstructionSet& instruction_set() {
  static const InstructionSet all = [] {
    InstructionSet set = collect({add_integer_instructions, add_float_instructions, add_half_instructions});
    for (auto& [opcode, define] : set) define = by_type;
    set.merge(
        collect({add_bit_instructions, add_comparison_instructions, add_conversion_instructions, add_move_instructions,
                 add_memory_instructions, add_atomic_instructions, add_async_copy_instructions,
                 add_control_instructions, add_warp_instructions, add_matrix_instructions}));
    return set;
  }();
  return all;
}

}  // namespace warpcheck::emulator
