// A real GPU as a backend. Nothing watches its kernels, so each buffer lies between two bands of poison, which are
// compared afterwards.
#include <dlfcn.h>
#include <fmt/core.h>

#include "runner/backend/backends.hpp"
#include "runner/backend/cuda_buffer.hpp"
#include "runner/backend/device_stream.hpp"
#include "runner/outcomes.hpp"
#include "runner/toolchain/installation.hpp"

namespace warpcheck {
namespace {

// A multiple of cudaMalloc's alignment, so that the band leaves the tensor's own as it is.
constexpr int64_t kGuardBytes = 16 * kAllocationAlignment;

class GuardedBuffer final : public CudaBuffer {
 public:
  GuardedBuffer(DeviceMemory& memory, const BufferSpec& spec) : CudaBuffer(memory, spec) {
    allocate(kGuardBytes);
    require(memory.fill(allocation_, spec.poison, allocated_bytes_));
    if (spec.has_values()) upload_input();
  }

  std::optional<Finding> inspect() const override {
    std::optional<Finding> finding = find_write_in_gaps();
    if (!finding) finding = find_write_in_band(span_bytes_);
    if (!finding) finding = find_write_in_band(-kGuardBytes);
    if (!finding) finding = find_changed_input();
    return finding;
  }

 private:
  std::optional<Finding> find_write_in_band(int64_t start) const {
    const std::vector<uint8_t> band = download(start, kGuardBytes);
    const auto changed = std::ranges::find_if(band, [&](uint8_t byte) { return byte != spec_.poison; });
    if (changed == band.end()) return std::nullopt;
    const int64_t element = start / element_bytes() + (changed - band.begin()) / element_bytes();
    const std::string message = fmt::format("A write at {0}[{1}] is out of bounds: {0} has {2} elements.", spec_.name,
                                            element, spec_.tensor.size());
    return finding_of(FindingKind::OutOfBounds, message, spec_.name);
  }

  std::optional<Finding> find_changed_input() const {
    if (spec_.role != BufferRole::Input || spec_.is_large) return std::nullopt;
    const std::vector<uint8_t> before = input_image();
    const std::vector<uint8_t> after = download(0, span_bytes_);
    const auto changed = std::ranges::mismatch(after, before).in1;
    if (changed == after.end()) return std::nullopt;
    const int64_t element = (changed - after.begin()) / element_bytes();
    const std::string message = fmt::format("{}[{}] was changed, and it is an input.", spec_.name, element);
    return finding_of(FindingKind::InputModified, message, spec_.name);
  }
};

class GpuBackend final : public Backend {
 public:
  explicit GpuBackend(void* handle) : cuda_(handle) {}

  std::string device_name() const override { return cuda_.device_name(); }

  // WARPCHECK_CUDART may name the emulator, which is how this backend is tested. With its checks off, it is a GPU.
  void begin(const RunSettings& settings) override {
    has_run_out_ = false;
    if (cuda_.control() == nullptr) return;
    RunSettings unchecked;
    unchecked.schedule = settings.schedule;
    unchecked.hang_budget = settings.hang_budget;
    unchecked.ration = settings.ration;
    unchecked.in_kernel = settings.in_kernel;
    cuda_.control()->begin(unchecked);
  }

  std::shared_ptr<DeviceBuffer> upload(const BufferSpec& spec) override {
    return std::make_shared<GuardedBuffer>(pool_, spec);
  }

  // The launcher may use a stream that does not wait for the uploads.
  void start_launch() override { cuda_.synchronize(); }

  void finish_launch(Outcome& outcome) override {
    const CudaRuntime::Errors errors = cuda_.collect_errors();
    has_run_out_ = errors.refused == CudaRuntime::kOutOfMemory;
    has_sticky_error_ = errors.sticky != CudaRuntime::kSuccess;
    outcome = cuda_.outcome_of_launch(errors, outcome);
  }

  bool can_launch_together() const override { return true; }

  std::shared_ptr<DeviceBuffer> stage(const BufferSpec& spec) override {
    return std::make_shared<GuardedBuffer>(staged_, spec);
  }

  std::vector<Outcome> launch_together(const std::vector<std::function<Outcome()>>& launchers) override {
    const auto succeeds = [&](CudaRuntime::Status status) {
      has_sticky_error_ |= status != CudaRuntime::kSuccess;
      return !has_sticky_error_;
    };
    if (!succeeds(staged_.send()) || !succeeds(cuda_.synchronize())) return {};
    std::vector<Outcome> outcomes;
    for (const std::function<Outcome()>& launcher : launchers) {
      const Outcome its_own = launcher();
      const CudaRuntime::Errors errors{.refused = cuda_.last_error(), .sticky = CudaRuntime::kSuccess};
      outcomes.push_back(cuda_.outcome_of_launch(errors, its_own));
    }
    if (!succeeds(cuda_.synchronize()) || !succeeds(staged_.fetch())) return {};
    return outcomes;
  }

  DeviceStream& stream(bool is_second) override { return streams_.get(cuda_, is_second); }

  bool is_spent() const override { return has_sticky_error_; }
  bool has_run_out_of_memory() const override { return has_run_out_; }

 private:
  CudaRuntime cuda_;
  PooledMemory pool_{cuda_};
  StagedMemory staged_{cuda_};
  StreamPair streams_;
  bool has_sticky_error_ = false;
  bool has_run_out_ = false;
};

std::vector<Path> runtime_candidates() {
  if (const std::optional<std::string> chosen = environment_variable("WARPCHECK_CUDART")) return {*chosen};
  // The runtime beside the compiler is the one whose structs and names the kernels were compiled for.
  constexpr const char* kNames[] = {"libcudart.so.13", "libcudart.so.12"};
  const Path toolkit = find_nvcc().value_or("/").parent_path().parent_path();
  std::vector<Path> candidates;
  for (const Path& folder : {toolkit / "lib64", toolkit / "lib", Path()}) {
    for (const char* name : kNames) candidates.push_back(folder / name);
  }
  return candidates;
}

}  // namespace

std::unique_ptr<Backend> open_gpu() {
  for (const Path& candidate : runtime_candidates()) {
    void* const handle = dlopen(candidate.c_str(), RTLD_NOW | RTLD_GLOBAL);
    if (handle != nullptr) return std::make_unique<GpuBackend>(handle);
  }
  throw Unavailable(std::string("cannot load the CUDA runtime: ") + dlerror());
}

}  // namespace warpcheck
