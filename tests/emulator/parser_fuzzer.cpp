// A libFuzzer target; ci/fuzz-parser builds and runs it. Any bytes must parse, or give a SyntaxError.
#include "emulator/ptx/syntax.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace ptx = warpcheck::emulator::ptx;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  try {
    ptx::parse(bytes.starts_with("\x50\xed") ? ptx::text_in_fat_binary(bytes) : bytes);
    return 0;
  } catch (const ptx::SyntaxError&) {
    return 0;
  }
}
