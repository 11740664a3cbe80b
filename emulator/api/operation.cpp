#include "emulator/api/operation.hpp"

#include <cstring>

#include "emulator/api/graph/graph.hpp"
#include "emulator/api/graph_memory.hpp"
#include "emulator/api/host_guard.hpp"
#include "emulator/api/streams.hpp"
#include "emulator/checks/tasks/task_check.hpp"

namespace warpcheck::emulator {
namespace {

thread_local const Position* position_of_work = nullptr;
thread_local bool runs_host_function = false;

// Gives a variable a value for as long as it lives.
template <class T>
class ScopedValue {
 public:
  ScopedValue(T& variable, T value) : variable_(variable), before_(std::exchange(variable, value)) {}
  ScopedValue(const ScopedValue&) = delete;
  ~ScopedValue() { variable_ = before_; }

 private:
  T& variable_;
  T before_;
};

class Performer {
 public:
  Performer(Runtime& runtime, const Position& position) : runtime_(runtime), position_(position) {}

  void operator()(const NoOperation&) const { position_.progress.at_trigger = position_.progress.done; }

  void operator()(const KernelCall& call) const {
    bool has_signalled_host = false;
    {
      const tasks::RunningTask task = start({.program = &call.kernel->program()});
      run_kernel(runtime_, call);
      has_signalled_host = task.has_signalled_host();
    }
    if (has_signalled_host) runtime_.timeline().note_host_wait(position_.progress.done);
  }

  void operator()(const Copy& copy) const {
    tasks::RunningTask task = start({.name = copy.transfer.call});
    copy_rows(runtime_, copy.transfer, copy.to, copy.from, copy.direction);
    touch_rows(task, copy.from, copy.transfer.extent, /*writes=*/false);
    touch_rows(task, copy.to, copy.transfer.extent, /*writes=*/true);
  }

  void operator()(const Fill& fill) const {
    tasks::RunningTask task = start({.name = fill.transfer.call});
    fill_rows(runtime_, fill.transfer, fill.to, fill.value);
    touch_rows(task, fill.to, fill.transfer.extent, /*writes=*/true);
  }

  void operator()(const Allocate& allocate) const {
    if (allocate.memory) allocate.memory->allocate();
    tasks::RunningTask task = start({.name = allocate.call, .verb = "allocates"});
    Region& region = *runtime_.device.heap.find(allocate.address);
    task.touch(region, 0, region.size, /*writes=*/true);
  }

  void operator()(const Free& free) const {
    Region& region = *runtime_.device.heap.find(free.address);
    if (region.is_freed) {
      const std::string message = fmt::format("{} is given a pointer that was already freed.", free.call);
      throw Refused{cudaErrorInvalidValue, {.kind = FaultKind::OutOfBounds, .message = message, .symptom = "cudaFree"}};
    }
    start({.name = free.call, .verb = "frees"}).touch(region, 0, region.size, /*writes=*/true);
    free_region(runtime_, region);
  }

  void operator()(const Work& work) const {
    {
      tasks::RunningTask task = start({.name = work.name});
      for (const Work::Touch& touch : work.touches)
        touch_bytes(task, address_of(touch.data), touch.bytes, touch.writes);
    }
    if (!work.run) return;
    const ScopedValue inside(position_of_work, &position_);
    work.run();
  }

  // It may tell the host's other threads that it has run, which cannot be seen.
  void operator()(const HostCall& call) const {
    runtime_.wait_for(position_.progress.done);
    (*this)(NoOperation{});
    const HostGuard::Armed armed;
    run_host_function([&] { call.function(call.data); });
  }

  void operator()(const EventRecord& record) const {
    (*this)(NoOperation{});
    find_event("A graph's node", record.event).record(position_.progress.done, position_.placement.stream);
  }

  void operator()(const EventWait& wait) const {
    (*this)(NoOperation{});
    position_.progress.wait_for(find_event("A graph's node", wait.event).clock);
  }

  void operator()(const ChildGraph& child) const { run_graph(runtime_, *child.graph, position_); }

  void operator()(const Conditional& node) const {
    if (node.kind == Conditional::Kind::While) {
      while (read_condition(node) != 0) run_graph(runtime_, *node.bodies.front(), position_);
      return;
    }
    const uint32_t value = read_condition(node);
    const uint32_t body = node.kind == Conditional::Kind::Switch ? value : uint32_t{value == 0};
    if (body < node.bodies.size()) run_graph(runtime_, *node.bodies[body], position_);
  }

 private:
  uint32_t read_condition(const Conditional& node) const {
    const Region& word = *runtime_.device.heap.find(node.condition);
    tasks::RunningTask task = start({.name = "A conditional node"});
    touch_bytes(task, word.address, word.size, /*writes=*/false);
    uint32_t value = 0;
    std::memcpy(&value, word.data, sizeof(value));
    return value;
  }

  tasks::RunningTask start(tasks::Request&& request) const {
    request.site = position_.site;
    return {runtime_.device, std::move(request), position_.placement, position_.progress, position_.may_start_early};
  }

  // Pageable memory is not traced, and only a part of the host's own array may be registered.
  void touch_bytes(tasks::RunningTask& task, uint64_t address, uint64_t bytes, bool writes) const {
    Region* const region = runtime_.device.heap.find(address);
    if (region == nullptr || bytes == 0) return;
    const uint64_t offset = address - region->address;
    if (offset < region->size) task.touch(*region, offset, std::min(bytes, region->size - offset), writes);
  }

  void touch_rows(tasks::RunningTask& task, const Rows& rows, const cudaExtent& extent, bool writes) const {
    for (uint64_t row = 0; row < row_count(extent); ++row)
      touch_bytes(task, row_address(rows, extent, row), extent.width, writes);
  }

  Runtime& runtime_;
  const Position& position_;
};

}  // namespace

void perform(Runtime& runtime, const Operation& operation, const Position& position) {
  const HostGuard::Lifted lifted;
  std::visit(Performer(runtime, position), operation);
}

const Position* enclosing_work() { return position_of_work; }

void run_host_function(const std::function<void()>& function) {
  const ScopedValue inside(runs_host_function, true);
  function();
}

bool is_in_host_function() { return runs_host_function; }

}  // namespace warpcheck::emulator
