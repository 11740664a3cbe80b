#include "runner/backend/cuda_buffer.hpp"

#include <fmt/core.h>

#include "core/view.hpp"
#include "runner/outcomes.hpp"

namespace warpcheck {

CudaBuffer::CudaBuffer(DeviceMemory& memory, const BufferSpec& spec)
    : memory_(memory), cuda_(memory.cuda()), spec_(spec), span_bytes_(span_of(spec.tensor) * element_bytes()) {}

void CudaBuffer::allocate(int64_t margin) {
  // An empty tensor still gets a byte, and so an address of its own.
  allocated_bytes_ = std::max<int64_t>(2 * margin + spec_.tensor.offset + span_bytes_, 1);
  void* allocation = nullptr;
  const CudaRuntime::Status status = memory_.allocate(&allocation, allocated_bytes_);
  if (status == CudaRuntime::kOutOfMemory) {
    cuda_.last_error();  // which would otherwise be blamed on the next launcher
    throw OutOfDeviceMemory(fmt::format("the device has no room for the {} bytes of {}", allocated_bytes_, spec_.name));
  }
  require(status);
  allocation_ = allocation;
  data_ = static_cast<uint8_t*>(allocation) + margin + spec_.tensor.offset;
}

void CudaBuffer::require(CudaRuntime::Status status) const {
  if (status == CudaRuntime::kSuccess) return;
  throw Unavailable(fmt::format("cannot move {} to or from the device: {}", spec_.name, cuda_.error_text(status)));
}

void CudaBuffer::upload_input() const {
  if (spec_.source) {
    constexpr int64_t kBytesAtOnce = 64 << 20;
    std::vector<uint8_t> bytes;
    for (int64_t done = 0; done < span_bytes_; done += kBytesAtOnce) {
      bytes.resize(std::min(span_bytes_ - done, kBytesAtOnce));
      spec_.source(done, bytes);
      require(memory_.write(data_ + done, bytes.data(), bytes.size()));
    }
  } else if (spec_.tensor.bytes.empty()) {
    require(memory_.fill(data_, 0, span_bytes_));
  } else if (is_strided()) {
    require(memory_.write(data_, input_image().data(), span_bytes_));
  } else {
    require(memory_.write(data_, spec_.tensor.bytes.data(), span_bytes_));
  }
}

std::vector<uint8_t> CudaBuffer::input_image() const {
  const Tensor& tensor = spec_.tensor;
  if (!is_strided()) return tensor.bytes;
  Tensor image;
  image.dtype = tensor.dtype;
  image.bytes.assign(span_bytes_, spec_.poison);
  for_each_place(tensor.shape, tensor.strides,
                 [&](int64_t position, int64_t place) { image.set_bits(place, tensor.bits(position)); });
  return std::move(image.bytes);
}

std::vector<uint8_t> CudaBuffer::download(int64_t from, int64_t count) const {
  std::vector<uint8_t> bytes(count);
  if (count != 0) require(memory_.read(bytes.data(), data_ + from, count));
  return bytes;
}

Tensor CudaBuffer::read(DType type) const {
  const Tensor& tensor = spec_.tensor;
  Tensor result{.dtype = type, .shape = tensor.shape, .offset = tensor.offset, .bytes = download(0, span_bytes_)};
  if (is_strided()) result = strided_copy(result, tensor.shape, tensor.strides);
  const std::vector<bool> unknown = unknown_places();
  if (unknown.empty()) return result;
  result.unknown.resize(result.size());
  for_each_place(tensor.shape, is_strided() ? tensor.strides : row_major_strides(tensor.shape),
                 [&](int64_t position, int64_t place) {
                   result.unknown[position] = unknown[place];
                   if (unknown[place]) result.set_bits(position, 0);
                 });
  return result;
}

std::vector<bool> CudaBuffer::gaps() const {
  const Tensor& tensor = spec_.tensor;
  std::vector<bool> is_gap(span_of(tensor), true);
  for_each_place(tensor.shape, tensor.strides, [&](int64_t /*position*/, int64_t place) { is_gap[place] = false; });
  return is_gap;
}

std::optional<Finding> CudaBuffer::find_write_in_gaps() const {
  // A large case's gaps are looked at with its values.
  if (!is_strided() || spec_.role == BufferRole::Input || spec_.is_large) return std::nullopt;
  const std::vector<uint8_t> bytes = download(0, span_bytes_);
  const std::vector<bool> is_gap = gaps();
  const std::vector<bool> unknown = unknown_places();
  for (int64_t byte = 0; byte < span_bytes_; ++byte) {
    const int64_t place = byte / element_bytes();
    if (bytes[byte] == spec_.poison || !is_gap[place]) continue;
    if (!unknown.empty() && unknown[place]) continue;
    const std::string message =
        fmt::format("A write at {0}[{1}] falls between the elements of {0}, whose strides are {2}.", spec_.name, place,
                    format_shape(spec_.tensor.strides));
    return finding_of(FindingKind::OutOfBounds, message, spec_.name + " gap");
  }
  return std::nullopt;
}

}  // namespace warpcheck
