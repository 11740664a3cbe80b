#include "emulator/api/launch.hpp"

#include <algorithm>
#include <cstring>

#include "emulator/api/cluster_limits.hpp"
#include "emulator/api/host_memory.hpp"
#include "emulator/api/launch_limits.hpp"
#include "emulator/api/streams.hpp"
#include "emulator/checks/operations.hpp"

namespace warpcheck::emulator {
namespace {

// The words in which cooperative groups keeps its grid barrier.
uint64_t grid_workspace(Runtime& runtime) {
  static Region* const workspace = runtime.device.heap.allocate(2 * sizeof(uint32_t));
  std::fill_n(workspace->data, workspace->size, 0);
  workspace->mark(0, workspace->size, kDefined);
  workspace->attached.clear();  // each launch has its own on a GPU, so nothing of an earlier one counts
  return workspace->address;
}

// Keeps Settings::in_kernel set while it lives.
class InKernel {
 public:
  explicit InKernel(std::atomic<bool>* flag) : flag_(flag) { set(true); }
  InKernel(const InKernel&) = delete;
  ~InKernel() { set(false); }

 private:
  void set(bool value) {
    if (flag_ != nullptr) flag_->store(value, std::memory_order_relaxed);
  }

  std::atomic<bool>* flag_;
};

// Pairs of a key and a value, up to a null key.
std::span<const uint8_t> buffer_in_extra(void** extra) {
  constexpr uint64_t kPointerKey = 1;  // CU_LAUNCH_PARAM_BUFFER_POINTER
  constexpr uint64_t kSizeKey = 2;     // CU_LAUNCH_PARAM_BUFFER_SIZE
  const uint8_t* data = nullptr;
  size_t bytes = 0;
  for (; extra[0] != nullptr; extra += 2) {
    if (address_of(extra[0]) == kPointerKey) data = static_cast<const uint8_t*>(extra[1]);
    if (address_of(extra[0]) == kSizeKey && extra[1] != nullptr) bytes = *static_cast<const size_t*>(extra[1]);
  }
  return {data, data == nullptr ? 0 : bytes};
}

std::vector<uint8_t> copy_arguments(const Program& program, const KernelArguments& arguments) {
  const auto refusal = [&](const std::string& what) {
    return bad_call(cudaErrorInvalidValue, "arguments", "A launch of {} is given {}.", program.name, what);
  };
  if (program.parameters.empty()) return {};
  if (arguments.each == nullptr && arguments.extra == nullptr) throw refusal("no arguments");
  if (arguments.each != nullptr && arguments.extra != nullptr) throw refusal("its arguments in two ways at once");
  if (arguments.extra != nullptr) {
    const std::span<const uint8_t> buffer = buffer_in_extra(arguments.extra);
    if (buffer.size() < program.parameter_bytes)
      throw refusal(fmt::format("{} bytes of arguments, and it takes {}", buffer.size(), program.parameter_bytes));
    return {buffer.data(), buffer.data() + program.parameter_bytes};
  }
  std::vector<uint8_t> bytes(program.parameter_bytes);
  for (size_t i = 0; i < program.parameters.size(); ++i) {
    if (arguments.each[i] == nullptr) throw refusal(fmt::format("a null pointer to its argument {}", i));
    std::memcpy(bytes.data() + program.parameters[i].offset, arguments.each[i], program.parameters[i].bytes);
  }
  return bytes;
}

Dim3 to_dim3(const dim3& size) { return {size.x, size.y, size.z}; }

// The others are hints.
void apply_attribute(const Architecture& architecture, KernelCall& call, const cudaLaunchAttribute& attribute) {
  const cudaLaunchAttributeValue& value = attribute.val;
  call.attributes.push_back(attribute);
  if (attribute.id == cudaLaunchAttributeCooperative) call.is_cooperative = value.cooperative != 0;
  if (attribute.id == cudaLaunchAttributeProgrammaticStreamSerialization) {
    call.may_start_early = value.programmaticStreamSerializationAllowed != 0 && architecture.has_early_launch();
  }
  if (attribute.id == cudaLaunchAttributeClusterDimension) {
    const auto [x, y, z] = value.clusterDim;
    const bool is_unset = (x | y | z) == 0;
    call.cluster = is_unset ? std::nullopt : std::optional(Dim3{x, y, z});
  }
}

LaunchShape shape_of(const KernelCall& call) {
  return {.program = call.kernel->program(),
          .grid = to_dim3(call.grid),
          .block = to_dim3(call.block),
          .dynamic_shared_bytes = call.shared_bytes};
}

Launch launch_of(Runtime& runtime, const KernelCall& call) {
  const bool is_clustered = has_cluster(call);
  return {.device = runtime.device,
          .program = call.kernel->program(),
          .counts = call.kernel->counts,
          .parameters = call.kernel->parameters,
          .nowhere = call.kernel->nowhere,
          .grid = to_dim3(call.grid),
          .block = to_dim3(call.block),
          .dynamic_shared_bytes = call.shared_bytes,
          .cluster = is_clustered ? *cluster_of(call) : Dim3{},
          .has_explicit_cluster = is_clustered};
}

void require_acceptable(Runtime& runtime, const KernelCall& call) {
  const LaunchShape launch = shape_of(call);
  const LaunchLimits limits(runtime.device.architecture, *call.kernel);
  std::optional<Refused> refusal = limits.find_refusal(launch);
  if (!refusal && call.is_cooperative) refusal = limits.find_cooperative_refusal(launch);
  if (refusal) throw Refused(*refusal);
  const std::string objection = objection_to_cluster(runtime.device.architecture, call);
  if (!objection.empty()) throw refuse_launch(launch, cudaErrorInvalidClusterSize, "cluster", objection);
}

// On a GPU these fire before the kernel ends. Here they fire after it, which orders more.
void record_attached_events(Runtime& runtime, Stream& stream, const cudaLaunchConfig_t& configuration) {
  constexpr int kLaunchCompletionEvent = 12;  // since CUDA 12.3, and laid out as the other
  for (const cudaLaunchAttribute& attribute : std::span(configuration.attrs, configuration.numAttrs)) {
    if (attribute.id == cudaLaunchAttributeProgrammaticEvent || attribute.id == kLaunchCompletionEvent)
      record_event(runtime, "A launch", stream, find_event("A launch", attribute.val.programmaticEvent.event));
  }
}

}  // namespace

KernelCall configure_launch(Runtime& runtime, const void* function, const cudaLaunchConfig_t& configuration) {
  KernelCall call{.function = function,
                  .kernel = runtime.kernel(function),
                  .grid = configuration.gridDim,
                  .block = configuration.blockDim,
                  .shared_bytes = configuration.dynamicSmemBytes};
  if (call.kernel == nullptr) {
    throw bad_call(cudaErrorInvalidDeviceFunction, "",
                   "A launch names a function that is not a kernel, or whose module was unloaded.");
  }
  if (configuration.attrs == nullptr && configuration.numAttrs != 0)
    throw bad_call(cudaErrorInvalidValue, "attributes", "A launch is given a count of attributes, and none.");
  for (const cudaLaunchAttribute& attribute : std::span(configuration.attrs, configuration.numAttrs))
    apply_attribute(runtime.device.architecture, call, attribute);
  return call;
}

KernelCall prepare_launch(Runtime& runtime, const void* function, const cudaLaunchConfig_t& configuration,
                          const KernelArguments& arguments) {
  KernelCall call = configure_launch(runtime, function, configuration);
  require_acceptable(runtime, call);
  call.arguments = copy_arguments(call.kernel->program(), arguments);
  return call;
}

void set_attribute(Runtime& runtime, KernelCall& call, const cudaLaunchAttribute& attribute) {
  apply_attribute(runtime.device.architecture, call, attribute);
  require_acceptable(runtime, call);
}

void run_kernel(Runtime& runtime, const KernelCall& call) {
  LoadedKernel& kernel = *call.kernel;
  Launch launch = launch_of(runtime, call);
  Region& parameters = launch.parameters;
  parameters.space = Space::Param;
  parameters.storage = call.arguments;
  parameters.data = parameters.storage.data();
  parameters.size = parameters.storage.size();
  note_host_writes(runtime.device.heap, launch.program);
  runtime.launched.insert(&kernel);

  const uint64_t resident_blocks = LaunchLimits(runtime.device.architecture, kernel).resident_blocks(shape_of(call));
  const auto run = [&] {
    if (call.is_cooperative) launch.grid_workspace = grid_workspace(runtime);
    launch.started_blocks = 0;
    const InKernel running(runtime.device.settings.in_kernel);
    run_grid(launch, kernel.pool, std::max<uint64_t>(resident_blocks, 1));
  };
  if (runtime.around_launch) {
    runtime.around_launch(launch, kernel, run);
  } else {
    run();
  }
  count_operation(runtime.device);
  runtime.note_checked();
}

cudaError_t launch_kernel(const void* function, const cudaLaunchConfig_t& configuration,
                          const KernelArguments& arguments) {
  return api([&](Runtime& runtime) {
    Stream& stream = find_stream("A launch", configuration.stream);
    submit(runtime, "A launch", stream, prepare_launch(runtime, function, configuration, arguments));
    record_attached_events(runtime, stream, configuration);
    return cudaSuccess;
  });
}

}  // namespace warpcheck::emulator
