// What the emulator's and the GPU's buffers share: a tensor in device memory, at its offset and strides.
#pragma once

#include <optional>
#include <vector>

#include "runner/backend/backend.hpp"
#include "runner/backend/device_memory.hpp"

namespace warpcheck {

class CudaBuffer : public DeviceBuffer {
 public:
  CudaBuffer(const CudaBuffer&) = delete;
  ~CudaBuffer() override {
    if (allocation_ != nullptr) memory_.release(allocation_, allocated_bytes_);
  }

  void* data() const override { return data_; }
  int64_t span_bytes() const override { return span_bytes_; }
  Tensor read(DType type) const override;
  void copy_from(const DeviceBuffer& other) const override { require(cuda_.copy(data_, other.data(), span_bytes_)); }
  // `from` may lie in a margin.
  std::vector<uint8_t> download(int64_t from, int64_t count) const override;
  std::vector<emulator::ByteRun> runs() const override { return {{.bytes = static_cast<uint64_t>(span_bytes_)}}; }

 protected:
  CudaBuffer(DeviceMemory& memory, const BufferSpec& spec);

  // Allocates the tensor's span with this many bytes to spare on each side, and copies nothing yet.
  void allocate(int64_t margin);

  bool is_strided() const { return !spec_.tensor.strides.empty(); }
  int64_t element_bytes() const { return bytes_of(spec_.tensor.dtype); }
  void require(CudaRuntime::Status status) const;

  void upload_input() const;
  // An input as the device has it. A strided one has poison in its gaps.
  std::vector<uint8_t> input_image() const;
  // For each place of the span, whether a block that did not run may have written it. Empty if none may.
  virtual std::vector<bool> unknown_places() const { return {}; }

  // Which places of a strided tensor's span lie between its elements.
  std::vector<bool> gaps() const;
  std::optional<Finding> find_write_in_gaps() const;

  DeviceMemory& memory_;
  const CudaRuntime& cuda_;
  const BufferSpec spec_;
  const int64_t span_bytes_;     // from the first element to the end of the last
  int64_t allocated_bytes_ = 0;  // with the offset and the margins
  void* allocation_ = nullptr;
  uint8_t* data_ = nullptr;
};

}  // namespace warpcheck
