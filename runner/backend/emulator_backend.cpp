// The emulator as a backend. It is told each buffer's exact bounds and role, and reports faults as they happen.
#include <dlfcn.h>

#include <numeric>

#include "core/error.hpp"
#include "core/view.hpp"
#include "runner/backend/backends.hpp"
#include "runner/backend/cuda_buffer.hpp"
#include "runner/backend/device_stream.hpp"
#include "runner/outcomes.hpp"
#include "runner/toolchain/installation.hpp"

namespace warpcheck {
namespace {

// One symbol from each of NVIDIA's libraries that kernels commonly link.
constexpr const char* kGpuLibrarySymbols[] = {"cublasCreate_v2", "cublasLtCreate",        "cudnnCreate",
                                              "cufftCreate",     "curandCreateGenerator", "cusparseCreate"};

class WatchedBuffer final : public CudaBuffer {
 public:
  WatchedBuffer(DeviceMemory& memory, const BufferSpec& spec) : CudaBuffer(memory, spec) {
    if (!try_to_add_at_once()) add_through_runtime();
  }
  ~WatchedBuffer() override {
    if (cuda_.buffers()->try_release(allocation_)) allocation_ = nullptr;
  }

  void read_into(Tensor& tensor, DType type) const override {
    if (is_strided() || !cuda_.buffers()->is_all_defined(data_)) return CudaBuffer::read_into(tensor, type);
    tensor.clear(type);
    tensor.shape = spec_.tensor.shape;
    tensor.offset = spec_.tensor.offset;
    tensor.bytes.resize(span_bytes_);
    cuda_.buffers()->read(data_, 0, tensor.bytes);
  }

  void copy_from(const DeviceBuffer& other) const override {
    label(BufferRole::Scratch);
    CudaBuffer::copy_from(other);
    label(spec_.role);
  }

  std::optional<Finding> inspect() const override {
    if (spec_.role == BufferRole::Scratch) return std::nullopt;
    if (std::optional<Finding> stray = find_write_in_gaps()) return stray;
    if (const std::optional<emulator::Fault> fault = cuda_.control()->inspect(data_)) return outcome_of(*fault).finding;
    return std::nullopt;
  }

  std::optional<emulator::Fault> explain(int64_t element) const override {
    return cuda_.control()->explain(data_ + place_of(element) * element_bytes());
  }

  std::vector<emulator::ByteRun> runs() const override { return cuda_.buffers()->runs(data_); }

  std::vector<uint8_t> download(int64_t from, int64_t count) const override {
    std::vector<uint8_t> bytes(count);
    cuda_.buffers()->read(data_, from, bytes);
    return bytes;
  }

 private:
  bool try_to_add_at_once() {
    const Tensor& tensor = spec_.tensor;
    const bool has_own_bytes = spec_.has_values() && !tensor.bytes.empty();
    if (spec_.source || is_strided() || has_own_bytes != spec_.has_values()) return false;
    allocation_ = cuda_.buffers()->try_add({.offset = static_cast<uint64_t>(tensor.offset),
                                            .bytes = static_cast<uint64_t>(span_bytes_),
                                            .element_bytes = bytes_of(tensor.dtype),
                                            .name = spec_.name,
                                            .role = spec_.role,
                                            .contents = has_own_bytes ? tensor.bytes.data() : nullptr});
    data_ = static_cast<uint8_t*>(allocation_);
    return data_ != nullptr;
  }

  void add_through_runtime() {
    allocate(/*margin=*/0);
    // It gets its role only once it is filled, since nothing may write to an input.
    label(BufferRole::Scratch);
    allocation_ = data_;  // the emulator now knows it by its narrowed address
    if (spec_.source) {
      cuda_.buffers()->supply(data_, spec_.source);
    } else if (spec_.has_values()) {
      upload_input();
    } else if (is_strided()) {
      poison_gaps();
    }
    label(spec_.role);
  }

  std::vector<bool> unknown_places() const override {
    std::vector<bool> unknown;
    if (cuda_.buffers()->is_all_defined(data_)) return unknown;
    for (const emulator::ByteRun& run : runs()) {
      if (run.state != emulator::ByteRun::State::Unknown) continue;
      unknown.resize(span_bytes_ / element_bytes());
      const auto first = static_cast<int64_t>(run.offset);
      const auto last = static_cast<int64_t>(run.offset + run.bytes - 1);
      std::fill(unknown.begin() + first / element_bytes(), unknown.begin() + last / element_bytes() + 1, true);
    }
    return unknown;
  }

  void label(BufferRole role) const {
    cuda_.control()->label(data_, span_bytes_, bytes_of(spec_.tensor.dtype), spec_.name, role);
  }

  // The elements themselves are left alone, so that the emulator still sees which are never written.
  void poison_gaps() const {
    std::vector<int64_t> places;
    for_each_place(spec_.tensor.shape, spec_.tensor.strides,
                   [&](int64_t /*position*/, int64_t place) { places.push_back(place); });
    std::ranges::sort(places);
    int64_t gap_start = 0;
    for (const int64_t place : places) {
      const int64_t gap_bytes = (place - gap_start) * element_bytes();
      if (gap_bytes > 0) require(cuda_.fill(data_ + gap_start * element_bytes(), spec_.poison, gap_bytes));
      gap_start = place + 1;
    }
  }

  int64_t place_of(int64_t element) const {
    if (!is_strided()) return element;
    const Shape index = unravel(element, spec_.tensor.shape);
    return std::inner_product(index.begin(), index.end(), spec_.tensor.strides.begin(), int64_t{0});
  }
};

emulator::Work work_of(const std::string& name, const std::vector<BufferUse>& uses) {
  emulator::Work work{.name = name, .touches = {}};
  for (const auto& [buffer, writes] : uses) {
    const auto bytes = static_cast<uint64_t>(buffer->span_bytes());
    if (bytes != 0) work.touches.push_back({.data = buffer->data(), .bytes = bytes, .writes = writes});
  }
  return work;
}

class EmulatorBackend final : public Backend {
 public:
  explicit EmulatorBackend(void* handle) : cuda_(handle), control_(*cuda_.control()) {}

  std::string device_name() const override { return cuda_.device_name(); }

  void begin(const RunSettings& settings) override { control_.begin(settings); }

  std::shared_ptr<DeviceBuffer> upload(const BufferSpec& spec) override {
    return std::make_shared<WatchedBuffer>(memory_, spec);
  }

  void finish_launch(Outcome& outcome) override {
    if (fault() == nullptr && control_.try_to_finish()) return;
    const CudaRuntime::Errors errors = cuda_.collect_errors();
    outcome = fault() != nullptr ? outcome_of(*fault()) : cuda_.outcome_of_launch(errors, outcome);
  }

  DeviceStream& stream(bool is_second) override { return streams_.get(cuda_, is_second); }

  void pretend_work(const DeviceStream& stream, const std::string& name, const std::vector<BufferUse>& uses) override {
    control_.submit(stream.handle(), work_of(name, uses));
  }
  void pretend_predecessor(const std::string& name, const std::vector<BufferUse>& uses) override {
    control_.set_predecessor(work_of(name, uses));
  }
  bool needs_predecessor() const override { return control_.has_early_launch(); }

  bool is_spent() const override { return cuda_.buffers()->is_spoiled(); }
  bool watches_kernels() const override { return true; }
  const emulator::Fault* fault() const override { return control_.fault(); }

  void check_library(const Path& library, const std::function<bool(const char*)>& defines) const override {
    // Such a library has kernels, and has registered them elsewhere.
    if (control_.module_count() == 0 && read_file(library).find(".nvFatBinSegment") != std::string::npos) {
      throw Error(library.string() +
                  " carries its own CUDA runtime, which would bypass the emulator. Build it with -cudart none");
    }
    if (std::ranges::any_of(kGpuLibrarySymbols, defines)) {
      throw Unavailable(library.string() +
                        " links one of NVIDIA's libraries, which need a GPU. For the emulator, build it without them");
    }
  }

  std::string architecture() const override { return control_.architecture(); }

  std::vector<emulator::CoveragePoint> take_coverage(bool all_lines) override {
    return control_.take_coverage(all_lines);
  }

  bool has_run_out_of_memory() const override { return cuda_.buffers()->has_run_out(); }
  uint64_t allocated_bytes() const override { return control_.allocated_bytes(); }

 private:
  CudaRuntime cuda_;
  DeviceMemory memory_{cuda_};
  emulator::Control& control_;
  StreamPair streams_;
};

}  // namespace

std::unique_ptr<Backend> open_emulator() {
  void* const handle = dlopen(emulator_library().c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (handle == nullptr) throw Error(std::string("cannot load the emulator: ") + dlerror());
  return std::make_unique<EmulatorBackend>(handle);
}

std::unique_ptr<Backend> open_linked_emulator() { return std::make_unique<EmulatorBackend>(dlopen(nullptr, RTLD_NOW)); }

}  // namespace warpcheck
