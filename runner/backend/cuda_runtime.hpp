// The few calls of the CUDA runtime that a backend makes, looked up in NVIDIA's library or in the emulator's stand-in.
#pragma once

#include <cstddef>
#include <string>

#include "core/finding.hpp"
#include "emulator/buffer_control.hpp"
#include "emulator/control.hpp"

namespace warpcheck {

class CudaRuntime {
 public:
  using Status = int;  // cudaError_t
  static constexpr Status kSuccess = 0;
  static constexpr Status kOutOfMemory = 2;

  // `handle` is from dlopen. Throws Unavailable if a call is missing or there is no device.
  explicit CudaRuntime(void* handle);

  std::string device_name() const;
  // Null if this is NVIDIA's runtime.
  emulator::Control* control() const { return control_; }
  emulator::BufferControl* buffers() const { return buffers_; }

  // Any other call. Throws Unavailable if the runtime lacks it.
  void* function_named(const char* name) const;

  // In either direction.
  Status copy(void* to, const void* from, size_t bytes) const;
  Status (*allocate)(void** pointer, size_t bytes);
  Status (*release)(void* pointer);
  Status (*fill)(void* to, int byte, size_t bytes);
  Status (*synchronize)();
  Status (*last_error)();
  const char* (*error_text)(Status status);

  // The errors that a launcher leaves behind.
  struct Errors {
    Status refused;  // of a call that it made
    Status sticky;   // of a kernel
  };
  // Waits for the device.
  Errors collect_errors() const;
  // A kernel's error outranks what the launcher said, and that outranks a refused call.
  Outcome outcome_of_launch(const Errors& errors, const Outcome& launchers) const;

 private:
  Outcome outcome_of_error(Status status) const;

  void* handle_;
  emulator::Control* control_ = nullptr;
  emulator::BufferControl* buffers_ = nullptr;
  Status (*memcpy_)(void* to, const void* from, size_t bytes, int direction);
  const char* (*error_name_)(Status status);
};

}  // namespace warpcheck
