// A fat binary is a 16-byte header and then entries, each a header of its own and a payload. NVIDIA does not document
// the layout; these offsets are those that nvcc 13 writes.
#include <cstring>
#include <optional>

#include "emulator/ptx/syntax.hpp"

namespace warpcheck::emulator::ptx {
namespace {

constexpr uint32_t kMagic = 0xba55ed50;
constexpr uint16_t kPtxEntry = 1;
constexpr uint32_t kDeviceArchitecture = 80;
constexpr uint64_t kCompressedFlags = 0x2000 | 0x8000;  // LZ4, Zstandard

[[noreturn]] void truncated() { throw SyntaxError("the fat binary is truncated or damaged; rebuild the library"); }

std::string_view slice(std::string_view bytes, uint64_t start, uint64_t count) {
  if (start > bytes.size() || count > bytes.size() - start) truncated();
  return bytes.substr(start, count);
}

template <class T>
T field(std::string_view bytes, uint64_t at) {
  T value;
  std::memcpy(&value, slice(bytes, at, sizeof(T)).data(), sizeof(T));
  return value;
}

bool is_better(uint32_t candidate, uint32_t best) {
  if (best > kDeviceArchitecture) return candidate < best;
  return candidate > best && candidate <= kDeviceArchitecture;
}

}  // namespace

std::string_view text_in_fat_binary(std::string_view bytes) {
  if (field<uint32_t>(bytes, 0) != kMagic) throw SyntaxError("the library's device code is not a fat binary");
  std::string_view rest = slice(bytes, field<uint16_t>(bytes, 6), field<uint64_t>(bytes, 8));
  std::optional<std::string_view> text;
  uint32_t best = UINT32_MAX;
  bool compressed = false;
  while (!rest.empty()) {
    const std::string_view header = slice(rest, 0, field<uint32_t>(rest, 4));
    const std::string_view payload = slice(rest, header.size(), field<uint64_t>(header, 8));
    const auto architecture = field<uint32_t>(header, 28);
    if (field<uint16_t>(header, 0) == kPtxEntry && is_better(architecture, best)) {
      text = payload.substr(0, payload.find('\0'));
      best = architecture;
      compressed = (field<uint64_t>(header, 40) & kCompressedFlags) != 0;
    }
    rest.remove_prefix(header.size() + payload.size());
  }
  if (!text) throw SyntaxError("the library holds no PTX; build it with -gencode arch=compute_80,code=compute_80");
  if (compressed) throw SyntaxError("the library's PTX is compressed; build it with --no-compress");
  return *text;
}

}  // namespace warpcheck::emulator::ptx
