#include "emulator/buffer_control.hpp"

#include <cstring>

#include "emulator/api/graph/capture.hpp"
#include "emulator/api/graph_memory.hpp"
#include "emulator/api/runtime.hpp"
#include "emulator/checks/sampling.hpp"
#include "emulator/checks/tasks/trace.hpp"

namespace warpcheck::emulator {
namespace {

ByteRun::State state_for_harness(Shadow shadow) {
  switch (shadow) {
    case kDefined: return ByteRun::State::Defined;
    case kNeverWritten: return ByteRun::State::Unwritten;
    case kUnknown: return ByteRun::State::Unknown;
    default: return ByteRun::State::Undefined;
  }
}

class LabelledBuffers final : public BufferControl {
 public:
  void* try_add(const NewBuffer& buffer) override {
    const uint64_t allocated_bytes = buffer.offset + buffer.bytes;
    if (buffer.bytes == 0 || allocated_bytes > Heap::kMaxDenseBytes || !is_at_rest()) return nullptr;
    Region* const region = runtime_.device.heap.allocate_recycled(allocated_bytes);
    if (region == nullptr) return nullptr;
    if (buffer.contents != nullptr) {
      std::memcpy(region->data + buffer.offset, buffer.contents, buffer.bytes);
      region->mark(0, allocated_bytes, kDefined);
    }
    if (buffer.offset != 0) region->narrow(buffer.offset, buffer.bytes);
    runtime_.label(*region, buffer.element_bytes, buffer.name, buffer.role);
    return pointer_to(region->address);
  }

  bool try_release(void* data) override {
    Region* const region = runtime_.device.heap.find(address_of(data));
    // The launcher may have freed it.
    const bool is_live = region != nullptr && !region->is_freed && region->address == address_of(data);
    if (!is_live || !is_at_rest() || GraphMemory::find(*region) != nullptr) return false;
    // All of its tasks are over, so that is only room for the next case's.
    region->attached.keep_only<tasks::Trace>();
    runtime_.device.heap.recycle(*region);
    return true;
  }

  void supply(const void* data, ByteSource source) override {
    Region& buffer = buffer_at(data);
    if (buffer.pages != nullptr) return buffer.pages->supply(std::move(source));
    source(0, {buffer.data, buffer.size});
    buffer.mark(0, buffer.size, kDefined);
  }

  std::vector<ByteRun> runs(const void* data) const override {
    const Region& buffer = buffer_at(data);
    std::vector<ByteRun> all;
    for (uint64_t offset = 0; offset < buffer.size; offset += all.back().bytes) {
      const ShadowRun run = buffer.run_at(offset, buffer.size);
      all.push_back({.offset = offset, .bytes = run.bytes, .state = state_for_harness(run.state)});
    }
    return all;
  }

  bool is_all_defined(const void* data) const override { return buffer_at(data).undefined_bytes == 0; }

  void read(const void* data, uint64_t offset, std::span<uint8_t> bytes) const override {
    buffer_at(data).read(offset, bytes);
  }

  bool is_spoiled() const override { return sampling::is_spoiled(runtime_.device); }
  bool has_run_out() const override { return runtime_.device.heap.page_budget.has_run_out; }

 private:
  Region& buffer_at(const void* data) const { return *runtime_.device.heap.find(address_of(data)); }

  // Whether there is nothing that a call of the runtime would have to wait for, or to report.
  bool is_at_rest() const {
    return runtime_.fault() == nullptr && runtime_.timeline().is_idle() && !is_any_capture_under_way();
  }

  Runtime& runtime_ = Runtime::instance();
};

}  // namespace

WARPCHECK_EXPORT BufferControl* warpcheck_emulator_buffers() {
  static LabelledBuffers buffers;
  return &buffers;
}

// The rest are for the reproduction of a large case: see <warpcheck/reproduction/large.cuh>.

WARPCHECK_EXPORT void warpcheck_sample_large() {
  Device& device = Runtime::instance().device;
  sample_as_large(device.settings);
  SampleWatch::on(CaseStarted{device});
}

WARPCHECK_EXPORT void warpcheck_supply(void* data, void (*fill)(void*, uint64_t, char*, uint64_t), void* context) {
  warpcheck_emulator_buffers()->supply(data, [=](uint64_t offset, std::span<uint8_t> bytes) {
    fill(context, offset, reinterpret_cast<char*>(bytes.data()), bytes.size());
  });
}

WARPCHECK_EXPORT void warpcheck_visit_known(void* data, void (*visit)(void*, uint64_t, uint64_t), void* context) {
  for (const ByteRun& run : warpcheck_emulator_buffers()->runs(data)) {
    // Of a long run that no kernel has touched, only the end is worth a look.
    const uint64_t bytes = std::min(run.bytes, Heap::kMaxDenseBytes);
    if (run.state != ByteRun::State::Unknown) visit(context, run.offset + run.bytes - bytes, bytes);
  }
}

}  // namespace warpcheck::emulator
