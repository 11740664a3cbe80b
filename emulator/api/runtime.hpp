// The stand-in for NVIDIA's runtime and driver. All work runs at once, inside the call that asks for it, which is one
// of the orders that streams allow.
#pragma once

#include <cuda_runtime_api.h>

#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "emulator/api/arguments.hpp"
#include "emulator/api/exports.hpp"
#include "emulator/api/modules.hpp"
#include "emulator/checks/tasks/timeline.hpp"
#include "emulator/control.hpp"
#include "emulator/decode/type.hpp"
#include "emulator/device/device_choice.hpp"
#include "emulator/device/diagnostic.hpp"

namespace warpcheck::emulator {

inline constexpr const char* kDeviceName = "warpcheck emulator";

// A __device__ or __constant__ variable.
struct Symbolic {
  LoadedModule* module;
  std::string name;
};

class Runtime final : public Control {
 public:
  static Runtime& instance();

  void begin(const Settings& settings) override;
  void label(const void* data, uint64_t bytes, int element_bytes, const std::string& name, Role role) override;
  const Fault* fault() const override { return fault_ ? &*fault_ : nullptr; }
  std::optional<Fault> inspect(const void* data) const override;
  std::optional<Fault> explain(const void* element) const override;
  std::vector<CoveragePoint> take_coverage(bool all_lines) override;
  uint64_t allocated_bytes() const override { return device.heap.allocated_bytes(); }
  size_t module_count() const override { return modules.size(); }
  std::string architecture() const override;
  void submit(void* stream, Work work) override;
  void set_predecessor(const Work& work) override;
  bool try_to_finish() override;
  bool has_early_launch() const override { return device.architecture.has_early_launch(); }

  // Only names the region, and gives it its role.
  void label(Region& region, int element_bytes, const std::string& name, Role role);

  // Runs the body of an API function, which returns its error or throws. A fault in a kernel is sticky.
  template <class Body>
  cudaError_t call(Body body) {
    const Entry entry(*this);
    if (sticky_ != cudaSuccess) return sticky_;
    try {
      before_call();
      const cudaError_t error = body();
      return note_error(error);
    } catch (const Refused& refused) {
      return note_error(refuse(refused.error, refused.fault));
    } catch (const Stopped& stopped) {
      return fail(stopped.fault);
    } catch (const Unsupported& lack) {
      return fail({FaultKind::Unsupported, std::string("The emulator does not support this: ") + lack.what() + '.'});
    } catch (const ptx::SyntaxError& error) {
      return fail(
          {FaultKind::Unsupported, std::string("The emulator cannot read the device code: ") + error.what() + '.'});
    }
  }

  // For a call that CUDA refuses and that harms nothing else. It is a fault even if the caller never asks.
  cudaError_t refuse(cudaError_t error, Fault fault);
  cudaError_t peek_at_last_error();
  // Also clears it, unless it is sticky.
  cudaError_t take_last_error();
  // Sets Settings::has_checked.
  void note_checked() const;

  tasks::Timeline& timeline() { return timeline_; }
  // The host waits for tasks, which are already done. These throw Stopped.
  void wait_for(const tasks::Clock& clock);
  void wait_for_device() { wait_for(timeline_.everything()); }
  // Whether the code that runs is a launcher, and not a whole program.
  bool is_under_harness() const { return is_under_harness_; }
  // How often begin() has been called.
  uint64_t case_number() const { return case_number_; }
  // Of the toolkit that compiled the user's code, such as 12090 for CUDA 12.9.
  int toolkit_version();

  // Null if no kernel is registered under it, or its module has been unloaded.
  LoadedKernel* kernel(const void* function);
  // Whether this thread has called the runtime, which makes the primary context current.
  static bool is_used_by_this_thread();

  std::recursive_mutex mutex;
  Device device{.architecture = initial_architecture()};
  std::list<LoadedModule> modules;
  std::map<const void*, LoadedKernel> kernels;  // by the address of the host stub, or by the driver's handle
  std::map<const void*, Symbolic> variables;    // by the address of the host shadow
  std::set<LoadedKernel*> launched;             // since the coverage was last taken

  // If set, it is called in place of each kernel's run, from either API or from a graph. It may call `run` repeatedly.
  std::function<void(Launch&, LoadedKernel&, const std::function<void()>& run)> around_launch;

  // For a framework such as PyTorch, which cannot survive a sticky error, and which calls cudaMalloc and cudaFree in
  // place of its own pool. No fault is sticky, and those two calls neither wait nor disturb a capture.
  bool hosts_framework = false;

 private:
  // Takes the lock, and sets aside the caller's rounding and flush-to-zero modes.
  class Entry {
   public:
    explicit Entry(Runtime& runtime);
    Entry(const Entry&) = delete;
    ~Entry();

   private:
    std::lock_guard<std::recursive_mutex> lock_;
    unsigned callers_modes_;
  };

  void before_call();
  void forget_tasks();
  cudaError_t note_error(cudaError_t error);
  cudaError_t fail(const Fault& fault);
  void record(const Fault& fault);

  tasks::Timeline& timeline_ = device.attached.get<tasks::Timeline>();
  bool is_under_harness_ = false;
  std::optional<Fault> fault_;
  cudaError_t sticky_ = cudaSuccess;
  cudaError_t last_ = cudaSuccess;
  uint64_t case_number_ = 0;
  int toolkit_version_ = 0;
  size_t modules_at_toolkit_version_ = SIZE_MAX;  // how many there were when it was found
  bool has_labels_ = false;                       // a harness has named the buffers that it will judge
};

// Runs the body of an API function, and gives it the runtime.
template <class Body>
cudaError_t api(Body body) {
  Runtime& runtime = Runtime::instance();
  return runtime.call([&] { return body(runtime); });
}

// For a function that only hands back a value.
template <class T, class U>
cudaError_t answer(T* result, U value) {
  return api([&](Runtime&) {
    if (result == nullptr) return cudaErrorInvalidValue;
    *result = static_cast<T>(value);
    return cudaSuccess;
  });
}

// For a function that only hands back an error, which cudaGetLastError then gives too.
inline cudaError_t answer_error(cudaError_t error) {
  return api([&](Runtime&) { return error; });
}

// For a function with nothing to do here but report a sticky error.
inline cudaError_t nothing_to_do() { return answer_error(cudaSuccess); }

// For a function that waits for the device.
cudaError_t synchronize(const char* call);

}  // namespace warpcheck::emulator
