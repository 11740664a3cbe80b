// float16 and bfloat16 instructions are built from float32 ones: widen, compute, narrow. A float32 has more than
// twice their precision, so the second rounding never changes a sum, a product or a comparison.
#pragma once

#include "emulator/instructions/lanewise.hpp"

namespace warpcheck::emulator {

// One half of a register of the given type, as a float32. `upper` is for packed types.
Slot widened(Decoder& d, const Type& type, Slot value, bool upper, bool flushes);
// A float32 rounded to the nearest half, in the low 16 bits.
void emit_narrowed(Decoder& d, const Type& type, Slot target, Slot value);
void emit_packed(Decoder& d, Slot target, Slot low, Slot high);

}  // namespace warpcheck::emulator
