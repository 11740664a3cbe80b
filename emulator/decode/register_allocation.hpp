// PTX gives nearly every value a register of its own. Sharing slots between registers that are never live together
// keeps a block's registers in the processor's cache.
#pragma once

#include <vector>

#include "emulator/decode/linker.hpp"

namespace warpcheck::emulator {

// A register that some path reads before writing it.
struct UnsetRegister {
  Slot slot;
  uint32_t first_use;
};

// Gives each of the function's registers a place in its bank, from `function.register_end` up, and raises that.
// Branch targets must be indices into the function's code.
std::vector<UnsetRegister> allocate_registers(FunctionCode& function, const std::vector<VirtualRegister>& registers,
                                              std::vector<uint32_t>& places);

}  // namespace warpcheck::emulator
