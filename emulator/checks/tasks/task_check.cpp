#include "emulator/checks/tasks/task_check.hpp"

#include "emulator/checks/tasks/task_report.hpp"
#include "emulator/device/diagnostic.hpp"

namespace warpcheck::emulator {
namespace tasks {
namespace {

// Later blocks are ordered after the waits of recent ones, if after any.
constexpr size_t kMaxRememberedWaits = 1 << 17;

// Attached to a warp of a launch that may start early.
struct WaitedLanes {
  Mask lanes = 0;
};

// Attached to a block of such a launch.
struct BlockTrigger {
  bool has_fired = false;
};

// Attached to an input that a harness's work in a stream writes. Reads of any other input need not be kept.
struct WrittenInStream {};

AccessKind kind_of(const Instruction& instruction, bool writes) {
  const bool reaches_device = instruction.order == Order::Volatile || instruction.scope >= Scope::Device;
  return {.writes = writes, .is_strong = is_strong(instruction.order) && reaches_device};
}

bool is_retried(const Instruction& instruction) {
  return instruction.order == Order::CompareAndSwap || instruction.order == Order::Extremum;
}

// A plain read ahead of a compare-and-swap, a min or a max is the usual way to start such an update.
bool starts_retried_update(const Task& reader, const Task& writer, Tick write) {
  if (reader.request.program == nullptr || writer.request.program == nullptr) return false;
  return is_retried(writer.request.program->code[write - writer.first]) &&
         std::ranges::any_of(reader.request.program->code, is_retried);
}

bool has_fences(const Task& task) {
  return task.request.program != nullptr && task.request.program->ordering.has_fences;
}

}  // namespace

RunningTask::RunningTask(Device& device, Request&& request, const Placement& placement, Progress& progress,
                         bool may_start_early)
    : device_(device),
      timeline_(device.attached.get<Timeline>()),
      progress_(progress),
      task_{.request = std::move(request), .placement = placement} {
  timeline_.enlist(task_, progress.done);
  task_.before = may_start_early ? progress.at_trigger : progress.done;
  if (may_start_early) early_ = EarlyStart{.once_waited = progress.done};
  current_ = this;
}

RunningTask::~RunningTask() {
  current_ = nullptr;
  progress_.done.join(task_.before);  // with what it has acquired
  const bool triggers_before_wait = early_ && !early_->waits_before_trigger;
  progress_.at_trigger = triggers_before_wait ? task_.before : progress_.done;
  progress_.done.advance(task_.chain, task_.last);
  if (task_.request.program == nullptr) progress_.at_trigger.advance(task_.chain, task_.last);
  timeline_.keep(std::move(task_));
}

// Keeping the trace

// Null if there is nothing to check or to keep. No task writes an input, but for one that a harness makes up.
Trace* RunningTask::visit(Region& allocation) {
  if (!device_.settings.checks) return nullptr;
  if (allocation.role == Role::Input && allocation.attached.find<Trace>() == nullptr) return nullptr;
  Trace& trace = allocation.attached.get<Trace>();
  if (trace.visitor != task_.first) start_visit(trace);
  return &trace;
}

void RunningTask::start_visit(Trace& trace) const {
  std::erase_if(trace.tracks, [&](const Trace::Track& track) {
    const bool is_out_of_tags = task_.last - track.base >= UINT32_MAX;
    return track.latest <= timeline_.host()[track.chain] || is_out_of_tags;
  });
  trace.visitor = task_.first;
  trace.has_rivals = std::ranges::any_of(
      trace.tracks, [&](const Trace::Track& track) { return track.latest > task_.before[track.chain]; });
}

Trace::Track& RunningTask::own_track(Trace& trace, AccessKind kind) const {
  const auto is_own = [&](const Trace::Track& track) { return track.chain == task_.chain && track.kind == kind; };
  auto own = std::ranges::find_if(trace.tracks, is_own);
  if (own == trace.tracks.end())
    own = trace.tracks.insert(own, {.chain = task_.chain, .kind = kind, .base = task_.first - 1});
  own->latest = task_.last;
  return *own;
}

Tick RunningTask::tick_of(const Threads& threads, int lane) const {
  const Instruction& instruction = threads.instruction;
  return task_.first +
         (instruction.source.in_library ? user_instruction(threads.warp, instruction, lane) : instruction).pc;
}

// The host's polling cannot be seen, so it counts as having seen this.
void RunningTask::note_signal(const Threads& threads, const Region& allocation) {
  if (threads.kind.writes && is_host_address(allocation.address) && has_fences(task_)) has_signalled_host_ = true;
}

void RunningTask::record(Region& allocation, uint64_t offset, uint64_t bytes, bool writes) {
  allocation.attached.get<Trace>();  // even for an input
  Trace* const trace = visit(allocation);
  if (trace == nullptr) return;
  Trace::Track& track = own_track(*trace, {.writes = writes});
  if (bytes == allocation.size) return track.footprint.mark_all(track.tag_of(task_.first));
  track.footprint.mark(offset, bytes, track.tag_of(task_.first));
}

void RunningTask::touch(Region& allocation, uint64_t offset, uint64_t bytes, bool writes) {
  const Trace* const trace = visit(allocation);
  if (trace != nullptr && trace->has_rivals) check(*trace, {allocation, offset, bytes, {.writes = writes}});
  if (writes && allocation.role == Role::Input) allocation.attached.get<WrittenInStream>();
  if (trace != nullptr || writes) record(allocation, offset, bytes, writes);
}

void RunningTask::touch(const Threads& threads, int lane, Region& region, uint64_t offset, uint64_t bytes) {
  Region& allocation = region.allocation();
  Trace* const trace = visit(allocation);
  if (trace == nullptr) return;
  offset += region.offset_in_allocation();
  if (trace->has_rivals) check(*trace, {allocation, offset, bytes, threads.kind, &threads, lane});
  Trace::Track& track = own_track(*trace, threads.kind);
  track.footprint.mark(offset, bytes, track.tag_of(tick_of(threads, lane)));
}

void RunningTask::touch(const Threads& threads, const Access& access, const uint8_t* values) {
  Region& region = *access.region;
  Region& allocation = region.allocation();
  Trace* const trace = visit(allocation);
  if (trace == nullptr) return;
  const uint64_t base = region.offset_in_allocation();
  if (threads.kind.is_strong) note_signal(threads, allocation);
  for (const int lane : Lanes{trace->has_rivals ? access.mask : 0}) {
    const uint32_t offset = access.offsets[lane];
    const uint8_t* const stored = values == nullptr ? nullptr : values + size_t{access.bytes} * lane;
    check(*trace,
          {allocation, base + offset, access.bytes, threads.kind, &threads, lane, stored, region.data + offset});
  }

  if (allocation.role == Role::Input && allocation.attached.find<WrittenInStream>() == nullptr) return;
  Trace::Track& track = own_track(*trace, threads.kind);
  track.footprint.mark(base, access, track.tag_of(tick_of(threads, first_lane(access.mask))));
}

// Checking against it

const Clock& RunningTask::clock_of(const Touch& touch) const {
  if (!early_ || touch.threads == nullptr) return task_.before;
  return has_lane(touch.threads->warp.attached.get<WaitedLanes>().lanes, touch.lane) ? early_->once_waited
                                                                                     : task_.before;
}

bool RunningTask::follows_a_wait(Warp& warp, int lane) const {
  const auto comes_before = [&](const races::Moment& wait) { return races::is_ordered_before(wait, warp, lane); };
  return std::any_of(early_->waits.rbegin(), early_->waits.rend(), comes_before);
}

void RunningTask::check(const Trace& trace, const Touch& touch) {
  const uint64_t end = touch.offset + touch.bytes;
  for (const Trace::Track& track : trace.tracks) {
    if (!track.kind.writes && !touch.kind.writes) continue;
    uint64_t start = touch.offset;
    while (const std::optional<EarlierAccess> earlier =
               track.find_unordered(start, end, clock_of(touch), task_.first)) {
      if (!meet(touch, *earlier)) break;
      start = earlier->offset + 1;
    }
  }
}

bool RunningTask::meet(const Touch& touch, const EarlierAccess& earlier) {
  const Task* const other = timeline_.find(earlier.tick);
  if (other == nullptr) return true;
  if (touch.kind.is_strong && earlier.kind.is_strong) {
    // Kernels that run side by side may hand data over through a flag. Which of it is released is not followed.
    const bool may_acquire = earlier.kind.writes && touch.stored == nullptr;
    if (may_acquire && has_fences(task_) && has_fences(*other)) {
      task_.before.join(other->before);
      task_.before.advance(other->chain, other->last);
      if (early_) early_->once_waited.join(task_.before);
    }
    return false;
  }
  const uint64_t skip = earlier.offset - touch.offset;
  if (earlier.kind.writes && touch.stored != nullptr && touch.stored[skip] == touch.replaced[skip]) return true;

  const Tick tick = touch.threads != nullptr ? tick_of(*touch.threads, touch.lane) : task_.first;
  if (raised_.contains({earlier.tick, tick})) return false;
  if (!touch.kind.writes && earlier.kind.is_strong && starts_retried_update(task_, *other, earlier.tick)) return false;
  if (!earlier.kind.writes && touch.kind.is_strong && starts_retried_update(*other, task_, tick)) return false;

  const bool wait_would_help = early_ && earlier.tick <= early_->once_waited[other->chain];
  if (wait_would_help && touch.threads != nullptr && follows_a_wait(touch.threads->warp, touch.lane)) {
    touch.threads->warp.attached.get<WaitedLanes>().lanes |= kLaneBit[touch.lane];
    return true;
  }
  const TaskRace race{.allocation = touch.allocation,
                      .offset = earlier.offset,
                      .earlier = {.task = *other, .tick = earlier.tick, .writes = earlier.kind.writes},
                      .later = {.task = task_, .tick = tick, .writes = touch.kind.writes},
                      .thread = touch.threads != nullptr ? describe_thread(touch.threads->warp, touch.lane) : "",
                      .is_before_wait = wait_would_help};
  raise_fault(device_, describe(race));
  raised_.emplace(earlier.tick, tick);
  return false;
}

// Launches that may start early

void RunningTask::restart_launch() { early_->waits.clear(); }

void RunningTask::note_wait(Warp& warp, Mask lanes) {
  if (!warp.block->attached.get<BlockTrigger>().has_fired) early_->waits_before_trigger = true;
  std::vector<races::Moment>& waits = early_->waits;
  if (waits.size() >= kMaxRememberedWaits) waits.erase(waits.begin(), waits.begin() + kMaxRememberedWaits / 2);
  Mask& waited = warp.attached.get<WaitedLanes>().lanes;
  for (const int lane : Lanes{lanes & ~waited}) waits.push_back(races::moment_of(warp, lane));
  waited |= lanes;
}

namespace {

// Null unless such a launch is running.
RunningTask* early_launch() {
  RunningTask* const task = RunningTask::current();
  return task != nullptr && task->may_start_early() ? task : nullptr;
}

}  // namespace
}  // namespace tasks

void TaskCheck::touch(Warp& warp, const Instruction& instruction, const Access& access, bool writes,
                      const uint8_t* values) {
  tasks::RunningTask* const task = tasks::RunningTask::current();
  if (task == nullptr || access.mask == 0 || access.region == &warp.launch->nowhere) return;
  task->touch({warp, instruction, tasks::kind_of(instruction, writes)}, access, values);
}

void TaskCheck::on(const AsyncAccessing& event) {
  tasks::RunningTask* const task = tasks::RunningTask::current();
  if (task == nullptr || !is_traced(event.region)) return;
  const AsyncOperation& operation = event.operation;
  const tasks::AccessKind kind{.writes = event.intent != Intent::Read, .is_strong = event.intent == Intent::Update};
  task->touch({operation.warp, operation.instruction, kind}, first_lane(operation.lanes), event.region, event.offset,
              event.bytes);
}

void TaskCheck::on(const LaunchStarted& /*event*/) {
  if (tasks::RunningTask* const task = tasks::early_launch()) task->restart_launch();
}

void TaskCheck::on(const WarpStarted& event) {
  if (tasks::early_launch() == nullptr) return;
  event.warp.attached.get<tasks::WaitedLanes>() = {};
  event.warp.block->attached.get<tasks::BlockTrigger>() = {};
}

void TaskCheck::on(const PredecessorAwaited& event) {
  if (tasks::RunningTask* const task = tasks::early_launch()) task->note_wait(event.warp, event.lanes);
}

void TaskCheck::on(const DependentsTriggered& event) {
  if (tasks::early_launch() != nullptr) event.warp.block->attached.get<tasks::BlockTrigger>().has_fired = true;
}

}  // namespace warpcheck::emulator
