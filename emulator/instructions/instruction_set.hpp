// The opcodes that the emulator runs, one file to a family. Section numbers in them are those of the PTX ISA 9.1.
#pragma once

#include "emulator/decode/linker.hpp"

namespace warpcheck::emulator {

const InstructionSet& instruction_set();

void add_integer_instructions(InstructionSet& set);
void add_bit_instructions(InstructionSet& set);
void add_float_instructions(InstructionSet& set);
void add_half_instructions(InstructionSet& set);
void add_comparison_instructions(InstructionSet& set);
void add_conversion_instructions(InstructionSet& set);
void add_move_instructions(InstructionSet& set);
void add_memory_instructions(InstructionSet& set);
void add_atomic_instructions(InstructionSet& set);
void add_async_copy_instructions(InstructionSet& set);
void add_control_instructions(InstructionSet& set);
void add_warp_instructions(InstructionSet& set);
void add_matrix_instructions(InstructionSet& set);

}  // namespace warpcheck::emulator
