#include "runner/device_buffer.hpp"

#include <fmt/core.h>

namespace warpcheck {
namespace {

constexpr int64_t kGuardBytes = 16 * kAllocationAlignment;
constexpr int kEitherDirection = 4;  // cudaMemcpyDefault

}  // namespace

DeviceBuffer::DeviceBuffer(const Cuda& cuda, const Tensor& tensor, const std::string& name, emulator::Role role,
                           uint8_t poison)
    : cuda_(cuda),
      tensor_(tensor),
      name_(name),
      role_(role),
      poison_(poison),
      bytes_(tensor.size() * bytes_of(tensor.dtype)),
      guard_(cuda.control != nullptr ? 0 : kGuardBytes) {
  const int64_t total = std::max<int64_t>(2 * guard_ + tensor.offset + bytes_, 1);
  require(cuda.allocate(&allocation_, total));
  data_ = static_cast<uint8_t*>(allocation_) + guard_ + tensor.offset;
  if (cuda.control != nullptr)
    cuda.control->label(data_, bytes_, bytes_of(tensor.dtype), name, emulator::Role::Scratch);
  if (cuda.control == nullptr) require(cuda.fill(allocation_, poison, total));
  if (role != emulator::Role::Output) require(cuda.copy(data_, tensor.bytes.data(), bytes_, kEitherDirection));
  if (cuda.control != nullptr) cuda.control->label(data_, bytes_, bytes_of(tensor.dtype), name, role);
}

// The emulator knows the buffer by its narrowed address.
DeviceBuffer::~DeviceBuffer() { cuda_.release(cuda_.control != nullptr ? data_ : allocation_); }

void DeviceBuffer::require(Cuda::Status status) const {
  if (status != 0)
    throw Unavailable(fmt::format("cannot move {} to or from the device: {}", name_, cuda_.error_text(status)));
}

std::vector<uint8_t> DeviceBuffer::download(int64_t from, int64_t count) const {
  std::vector<uint8_t> bytes(count);
  if (count != 0) require(cuda_.copy(bytes.data(), data_ + from, count, kEitherDirection));
  return bytes;
}

Tensor DeviceBuffer::read() const { return {tensor_.dtype, tensor_.shape, tensor_.offset, download(0, bytes_)}; }

std::optional<Finding> DeviceBuffer::find_stray_write() const {
  const int64_t width = bytes_of(tensor_.dtype);
  for (const int64_t start : {bytes_, -guard_}) {
    const std::vector<uint8_t> band = download(start, guard_);
    const auto changed = std::ranges::find_if(band, [&](uint8_t byte) { return byte != poison_; });
    if (changed == band.end()) continue;
    const int64_t element = start / width + (changed - band.begin()) / width;
    return Finding{
        FindingKind::OutOfBounds,
        fmt::format("A write at {}[{}] is out of bounds: {} has {} elements.", name_, element, name_, tensor_.size()),
        "", 0, name_};
  }
  if (role_ != emulator::Role::Input) return std::nullopt;
  const std::vector<uint8_t> now = download(0, bytes_);
  const auto changed = std::ranges::mismatch(now, tensor_.bytes).in1;
  if (changed == now.end()) return std::nullopt;
  return Finding{FindingKind::InputModified,
                 fmt::format("{}[{}] was changed, and it is an input.", name_, (changed - now.begin()) / width), "", 0,
                 name_};
}

}  // namespace warpcheck
