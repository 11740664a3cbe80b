#include "emulator/api/runtime.hpp"

#include <dlfcn.h>
#include <immintrin.h>

#include "emulator/api/graph/capture.hpp"
#include "emulator/api/host_guard.hpp"
#include "emulator/api/host_memory.hpp"
#include "emulator/api/streams.hpp"
#include "emulator/checks/observers.hpp"
#include "emulator/instructions/device_heap.hpp"

namespace warpcheck::emulator {
namespace {

// In MXCSR: round to nearest, keep subnormals, and trap on nothing.
constexpr unsigned kDefaultFloatModes = _MM_MASK_MASK;

cudaError_t error_for(FaultKind kind) {
  switch (kind) {
    case FaultKind::OutOfBounds: return cudaErrorIllegalAddress;
    case FaultKind::Misaligned: return cudaErrorMisalignedAddress;
    case FaultKind::Hang: return cudaErrorLaunchTimeout;
    case FaultKind::Unsupported: return cudaErrorNotSupported;
    default: return cudaErrorLaunchFailure;
  }
}

bool are_default_modes(unsigned modes) { return (modes & ~_MM_EXCEPT_MASK) == kDefaultFloatModes; }

thread_local bool has_called_runtime = false;

int find_toolkit_version(const std::list<LoadedModule>& modules) {
  for (const LoadedModule& module : modules) {
    if (const std::optional<int> version = module.toolkit_version()) return *version;
  }
  // A framework with no PTX to tell by has still loaded the runtime that it was built for.
  constexpr int kLastOfCuda12 = 12'090;
  constexpr int kFirstOfCuda13 = 13'000;
  if (dlopen("libcudart.so.13", RTLD_LAZY | RTLD_NOLOAD) != nullptr) return std::max(CUDART_VERSION, kFirstOfCuda13);
  if (dlopen("libcudart.so.12", RTLD_LAZY | RTLD_NOLOAD) != nullptr) return std::min(CUDART_VERSION, kLastOfCuda12);
  return CUDART_VERSION;
}

}  // namespace

Runtime& Runtime::instance() {
  // Never destroyed: libraries unregister their kernels while the process exits.
  static auto* const runtime = new Runtime;
  return *runtime;
}

Runtime::Entry::Entry(Runtime& runtime) : lock_(runtime.mutex), callers_modes_(_mm_getcsr()) {
  if (call_style.driver_name == nullptr) has_called_runtime = true;
  if (!are_default_modes(callers_modes_)) _mm_setcsr(kDefaultFloatModes);
}

Runtime::Entry::~Entry() {
  if (!are_default_modes(callers_modes_)) _mm_setcsr(callers_modes_);
}

void Runtime::begin(const Settings& settings) {
  device.settings = settings;
  device.executed = 0;
  fault_.reset();
  sticky_ = cudaSuccess;
  last_ = cudaSuccess;
  ++case_number_;
  has_labels_ = false;
  forget_tasks();
  HostGuard::forget_races();
  restart_streams();
  device.attached.get<DeviceHeap>().used = 0;
  notify(CaseStarted{device});
}

void Runtime::label(const void* data, uint64_t bytes, int element_bytes, const std::string& name, Role role) {
  Region& region = *device.heap.find(address_of(data));
  const uint64_t skipped = address_of(data) - region.address;
  if (bytes != region.size) region.narrow(skipped, bytes);
  label(region, element_bytes, name, role);
  forget_tasks();  // the launcher may use the buffer in any stream
}

void Runtime::label(Region& region, int element_bytes, const std::string& name, Role role) {
  region.element_bytes = element_bytes;
  region.name = name;
  region.role = role;
  has_labels_ = true;
  is_under_harness_ = true;
}

void Runtime::forget_tasks() {
  if (timeline_.is_idle()) return;
  const std::lock_guard lock(mutex);
  const HostGuard::Lifted lifted;
  timeline_.note_host_wait(timeline_.everything());
}

void Runtime::submit(void* stream, Work work) {
  call([&] {
    const std::string name = work.name;
    emulator::submit(*this, name.c_str(), find_stream(name.c_str(), static_cast<cudaStream_t>(stream)),
                     std::move(work));
    return cudaSuccess;
  });
}

void Runtime::set_predecessor(const Work& work) {
  const std::lock_guard lock(mutex);
  add_predecessor(*this, work);
}

bool Runtime::try_to_finish() {
  const std::lock_guard lock(mutex);
  const bool has_error = sticky_ != cudaSuccess || last_ != cudaSuccess;
  if (has_error || device.heap.has_host_spans() || is_any_capture_under_way()) return false;
  timeline_.note_host_wait(timeline_.everything());
  return true;
}

void Runtime::before_call() {
  HostGuard::raise_races(device);
  if (is_in_host_function())
    throw bad_call(cudaErrorNotPermitted, "host function",
                   "A host function in a stream or a graph calls CUDA, which it may not.");
}

std::optional<Fault> Runtime::inspect(const void* data) const {
  return DefinednessCheck::inspect(*device.heap.find(address_of(data)));
}

std::optional<Fault> Runtime::explain(const void* element) const {
  const Region& region = *device.heap.find(address_of(element));
  return Tracing::explain(device, region, address_of(element) - region.address);
}

std::vector<CoveragePoint> Runtime::take_coverage(bool all_lines) {
  const std::lock_guard lock(mutex);  // a program's other threads may launch while it exits
  std::vector<CoveragePoint> points;
  for (LoadedKernel* kernel : std::exchange(launched, {})) {
    if (kernel->counts.threads == 0) continue;
    add_kernel(kernel->name, kernel->counts.threads, points);
    add_coverage(*kernel->linked, kernel->counts, points);
    kernel->counts = {};
  }
  if (!all_lines) return points;
  for (const auto& [function, kernel] : kernels) {
    // Most of a framework's kernels have no PTX, and nor have those of NVIDIA's device runtime.
    const bool is_listed =
        kernel.module->is_parsed() ? kernel.module->syntax().functions.contains(kernel.name) : !hosts_framework;
    if (is_listed) add_kernel(kernel.name, 0, points);
  }
  for (LoadedModule& module : modules) {
    if (module.is_parsed()) add_lines(module.syntax(), points);
  }
  return points;
}

std::string Runtime::architecture() const {
  for (const auto& [stub, loaded] : kernels) {
    if (loaded.linked) return loaded.linked->module->target;
  }
  return "";
}

cudaError_t Runtime::note_error(cudaError_t error) {
  if (error != cudaSuccess && call_style.driver_name == nullptr) last_ = error;
  return error;
}

void Runtime::record(const Fault& fault) {
  if (fault_) return;
  fault_ = fault;
  if (device.settings.on_fault) device.settings.on_fault(fault);
}

cudaError_t Runtime::fail(const Fault& fault) {
  const cudaError_t error = error_for(fault.kind);
  if (!hosts_framework) sticky_ = error;
  record(fault);
  return error;
}

cudaError_t Runtime::refuse(cudaError_t error, Fault fault) {
  if (!device.settings.checks) return error;
  if (fault.file.empty() && !hosts_framework) {
    const SourcePlace call = HostSite::here().find_line();
    fault.file = call.file;
    fault.line = call.line;
  }
  if (!goes_on_from(device, fault)) record(fault);
  return error;
}

cudaError_t Runtime::peek_at_last_error() {
  const std::lock_guard lock(mutex);
  return sticky_ != cudaSuccess ? sticky_ : last_;
}

cudaError_t Runtime::take_last_error() {
  const std::lock_guard lock(mutex);
  const cudaError_t last = std::exchange(last_, cudaSuccess);
  return sticky_ != cudaSuccess ? sticky_ : last;
}

void Runtime::note_checked() const {
  if (device.settings.has_checked != nullptr) *device.settings.has_checked = true;
}

void Runtime::wait_for(const tasks::Clock& clock) {
  const HostGuard::Lifted lifted;
  timeline_.note_host_wait(clock);
  // A whole program has no labelled outputs, so whatever it can read counts as one.
  hand_to_host(device, /*is_result=*/!has_labels_);
}

cudaError_t synchronize(const char* call) {
  return api([&](Runtime& runtime) {
    if (enclosing_work() != nullptr) return cudaSuccess;
    forbid_device_wait_during_capture(call);
    runtime.wait_for_device();
    return cudaSuccess;
  });
}

int Runtime::toolkit_version() {
  if (modules_at_toolkit_version_ != modules.size()) toolkit_version_ = find_toolkit_version(modules);
  modules_at_toolkit_version_ = modules.size();
  return toolkit_version_;
}

LoadedKernel* Runtime::kernel(const void* function) {
  const auto found = kernels.find(function);
  return found == kernels.end() || found->second.module->load_count == 0 ? nullptr : &found->second;
}

bool Runtime::is_used_by_this_thread() { return has_called_runtime; }

WARPCHECK_EXPORT Control* warpcheck_emulator_control() { return &Runtime::instance(); }

// An exported reproduction calls this, where it exists, to get its fixture's order of blocks, warps and lanes.
WARPCHECK_EXPORT void warpcheck_set_schedule(uint64_t schedule) {
  Runtime::instance().device.settings.schedule = schedule;
  // It judges its launcher, and the right answer to an empty tensor may be to launch nothing.
  Runtime::instance().note_checked();
}

}  // namespace warpcheck::emulator
