// The backend seam: where memory lives and kernels run. The judge knows a device only through this.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/finding.hpp"
#include "core/tensor.hpp"
#include "emulator/buffer_control.hpp"
#include "emulator/control.hpp"
#include "formats/files.hpp"
#include "runner/device.hpp"

namespace warpcheck {

using BufferRole = emulator::Role;
// A backend applies those that it can: a GPU has no schedule, budget or checks.
using RunSettings = emulator::Settings;

// A tensor to be put on the device. The tensor and its name must outlive the buffer.
struct BufferSpec {
  const Tensor& tensor;  // an output's has no bytes; an input without any is zeros
  const std::string& name;
  BufferRole role;
  uint8_t poison;  // the byte for memory that the kernel should neither read nor leave as it is
  // The tensor is part of a large case, and has no bytes. Unless it is an output, they come from the source.
  bool is_large = false;
  emulator::ByteSource source = {};

  // A workspace has bytes only if it is kept from call to call.
  bool has_values() const { return role == BufferRole::Scratch ? !tensor.bytes.empty() : role != BufferRole::Output; }
};

// What upload() throws if the tensor does not fit.
class OutOfDeviceMemory : public Unavailable {
 public:
  using Unavailable::Unavailable;
};

// One tensor on the device. Its functions throw Unavailable if the device fails them.
class DeviceBuffer {
 public:
  virtual ~DeviceBuffer() = default;

  virtual void* data() const = 0;
  // From the first element to the end of the last.
  virtual int64_t span_bytes() const { return 0; }
  // A dense copy. An output that overwrites an input may be of another type.
  virtual Tensor read(DType type) const = 0;
  // The same, where it may use the tensor's memory again.
  virtual void read_into(Tensor& tensor, DType type) const { tensor = read(type); }
  // Takes the contents of a buffer with the same layout. What is undefined there becomes undefined here.
  virtual void copy_from(const DeviceBuffer& /*other*/) const {
    throw Unavailable("this device cannot refill a buffer");
  }
  // After a launch: the fault that the buffer's state shows, such as a stray write.
  virtual std::optional<Finding> inspect() const = 0;
  // Bytes of its span, counted from the first element.
  virtual std::vector<uint8_t> download(int64_t /*from*/, int64_t /*count*/) const {
    throw Unavailable("this device cannot read part of a buffer");
  }
  // What is known of each part of its span, in order.
  virtual std::vector<emulator::ByteRun> runs() const { return {}; }
  // After a traced launch: where the NaN or Inf in this element was born. Nothing if it was copied from an input.
  virtual std::optional<emulator::Fault> explain(int64_t /*element*/) const { return std::nullopt; }
};

struct BufferUse {
  const DeviceBuffer* buffer;
  bool writes;
};

class DeviceStream;

class Backend {
 public:
  virtual ~Backend() = default;

  // Such as "NVIDIA A100 (sm_80)".
  virtual std::string device_name() const = 0;

  // Starts a run: forgets any earlier fault.
  virtual void begin(const RunSettings& settings) = 0;
  virtual std::shared_ptr<DeviceBuffer> upload(const BufferSpec& spec) = 0;
  // A launcher is called between these two. The second waits for its kernels, and a fault on the device then takes
  // the place of the launcher's own outcome.
  virtual void start_launch() {}
  virtual void finish_launch(Outcome& outcome) = 0;
  // One of two streams, which last as long as the backend.
  virtual DeviceStream& stream(bool /*is_second*/) { throw Unavailable("this device has no streams"); }
  // Whether the device is of no more use, so that only a new process gets another.
  virtual bool is_spent() const { return false; }

  // The next three are for a device on which waiting costs more than a small case does.

  virtual bool can_launch_together() const { return false; }
  // As upload(), for launch_together(). Throws OutOfDeviceMemory once its room is full.
  virtual std::shared_ptr<DeviceBuffer> stage(const BufferSpec& spec) { return upload(spec); }
  // Calls every launcher, and then waits once. Gives nothing if the device fails, since any of them may be to blame.
  virtual std::vector<Outcome> launch_together(const std::vector<std::function<Outcome()>>& /*launchers*/) {
    return {};
  }

  // The rest is for a backend that watches kernels as they run.

  // Whether inspect() finds elements that were never written, and explain() has an answer.
  virtual bool watches_kernels() const { return false; }
  // Puts work into a stream that only the race check sees. `name` is for its messages.
  virtual void pretend_work(const DeviceStream& /*stream*/, const std::string& /*name*/,
                            const std::vector<BufferUse>& /*uses*/) {}
  // The same for a kernel ahead of the launcher's first, in whatever stream that is, if it may start early.
  virtual void pretend_predecessor(const std::string& /*name*/, const std::vector<BufferUse>& /*uses*/) {}
  virtual bool needs_predecessor() const { return false; }
  // The first fault since begin().
  virtual const emulator::Fault* fault() const { return nullptr; }
  // Throws if this loaded library's kernels would not run here. `defines` looks a symbol up in it.
  virtual void check_library(const Path& /*library*/, const std::function<bool(const char*)>& /*defines*/) const {}
  // What the loaded kernels were compiled for, such as "sm_80".
  virtual std::string architecture() const { return ""; }
  // What kernels have reached since the last call. With `all_lines`, their modules' other functions are listed too.
  virtual std::vector<emulator::CoveragePoint> take_coverage(bool /*all_lines*/) { return {}; }
  // Whether an allocation has failed since begin(), for want of room.
  virtual bool has_run_out_of_memory() const { return false; }
  virtual uint64_t allocated_bytes() const { return 0; }
};

// Whether a sampled run was given up, because the host needed what blocks that did not run would have given.
bool needs_unknown_values(const Outcome& outcome);

// What a fault means for the case in which it happened.
Outcome outcome_of(const emulator::Fault& fault);

}  // namespace warpcheck
