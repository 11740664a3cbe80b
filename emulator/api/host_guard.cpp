#include "emulator/api/host_guard.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <csignal>

#include "emulator/api/operation.hpp"
#include "emulator/checks/tasks/task_report.hpp"
#include "emulator/checks/tasks/trace.hpp"

namespace warpcheck::emulator {
namespace {

constexpr uint64_t kHostPageBytes = 4096;
constexpr int kOpenPage = PROT_READ | PROT_WRITE;

// The C library buffers what is smaller than a page, so below this there is no room for two direct reads or writes.
constexpr uint64_t kSmallAllocationBytes = 2 * kHostPageBytes;

// A step costs two signals. Past these, a page that is touched without a race stays open until the next call.
constexpr uint32_t kMaxStepsBetweenCalls = 2048;
constexpr uint32_t kMaxStepsInAll = 1 << 18;

// x86-64: the trap flag, and the bits of a page fault's error code.
constexpr greg_t kTrapFlag = 0x100;
constexpr greg_t kFaultWasWrite = 0x2;
constexpr greg_t kFaultWasFetch = 0x10;

struct ProtectedPages {
  uint64_t start;
  uint64_t end;
  int protection;
};

// Kept as it is found, since the handler may be on a small stack.
struct EarlyTouch {
  const Region* allocation;
  tasks::EarlierAccess earlier;
  tasks::Task task;
  HostSite site;
  bool writes;
  bool is_in_host_function;
};

struct GuardState {
  std::vector<ProtectedPages> pages;
  std::vector<EarlyTouch> races;
  int lifts = 0;
  uint32_t steps_since_call = 0;
  uint32_t steps = 0;
  struct sigaction earlier_fault_action {};
  struct sigaction earlier_trap_action {};
};

// Never destroyed, since it is used while the process exits.
GuardState& guard_state() {
  static auto* const state = new GuardState;
  return *state;
}

thread_local bool is_stepping = false;

uint64_t page_start(uint64_t address) { return address / kHostPageBytes * kHostPageBytes; }

void protect_pages(const ProtectedPages& pages) {
  mprotect(pointer_to(pages.start), pages.end - pages.start, pages.protection);
}

// Which pages to protect

int protection_of(const Region& region, const tasks::Trace& trace, uint64_t page, const tasks::Clock& host) {
  const uint64_t start = std::max(page, region.address) - region.address;
  const uint64_t end = std::min(page + kHostPageBytes - region.address, region.size);
  int protection = kOpenPage;
  for (const tasks::Trace::Track& track : trace.tracks) {
    if (track.latest <= host[track.chain]) continue;
    const bool is_in_use = region.size < kSmallAllocationBytes
                               ? track.find_unordered(start, end, host, track.latest + 1).has_value()
                               : track.footprint.covers(start, end, track.tag_of(host[track.chain]) + 1);
    if (is_in_use) protection &= track.kind.writes ? PROT_NONE : PROT_READ;
  }
  return protection;
}

void add_pages_in_use(Runtime& runtime, const Region& region, std::vector<ProtectedPages>& pages) {
  const auto* const trace = region.attached.find<tasks::Trace>();
  const tasks::Clock& host = runtime.timeline().host();
  const auto is_live = [&](const tasks::Trace::Track& track) { return track.latest > host[track.chain]; };
  if (trace == nullptr || region.space == Space::Const || std::ranges::none_of(trace->tracks, is_live)) return;

  // Registered memory shares its first and last pages with whatever else the host has there.
  const bool is_registered = runtime.device.heap.kind_of(region) == MemoryKind::Registered;
  const uint64_t end = region.address + region.size;
  const uint64_t first_page = is_registered ? round_up_to(region.address, kHostPageBytes) : page_start(region.address);
  for (uint64_t page = first_page; page < (is_registered ? page_start(end) : end); page += kHostPageBytes) {
    const int protection = protection_of(region, *trace, page, host);
    if (protection == kOpenPage) continue;
    if (pages.empty() || pages.back().end != page || pages.back().protection != protection)
      pages.push_back({.start = page, .end = page, .protection = protection});
    pages.back().end += kHostPageBytes;
  }
}

// The signals

// The host's own atomics look like any other access, so an access that is atomic with them gets the benefit of the
// doubt.
bool is_atomic_with_host(const tasks::Task& task, const tasks::EarlierAccess& access) {
  if (!access.kind.is_strong) return false;
  const Instruction& instruction = task.request.program->code[access.tick - task.first];
  return instruction.order == Order::Volatile || instruction.scope == Scope::System || !is_strong(instruction.order);
}

// Returns whether there is one.
bool note_race(Runtime& runtime, const Region& region, uint64_t address, const mcontext_t& registers) {
  const auto* const trace = region.attached.find<tasks::Trace>();
  const uint64_t offset = address - region.address;
  if (trace == nullptr || offset >= region.size) return false;
  const bool writes = (registers.gregs[REG_ERR] & kFaultWasWrite) != 0;
  for (const tasks::Trace::Track& track : trace->tracks) {
    if (!writes && !track.kind.writes) continue;
    const auto earlier = track.find_unordered(offset, offset + 1, runtime.timeline().host(), track.latest + 1);
    const tasks::Task* const task = earlier ? runtime.timeline().find(earlier->tick) : nullptr;
    if (task == nullptr || is_atomic_with_host(*task, *earlier)) continue;
    const HostSite site =
        runtime.hosts_framework ? HostSite{} : HostSite::interrupted_at(pointer_to(registers.gregs[REG_RIP]));
    guard_state().races.push_back({&region, *earlier, *task, site, writes, is_in_host_function()});
    return true;
  }
  return false;
}

void open_all_pages() {
  if (guard_state().pages.empty()) return;
  for (const ProtectedPages& pages : std::exchange(guard_state().pages, {}))
    protect_pages({pages.start, pages.end, kOpenPage});
}

// Returns whether it was the guard's.
bool take_fault(uint64_t address, mcontext_t& registers) {
  Runtime& runtime = Runtime::instance();
  const std::lock_guard lock(runtime.mutex);
  const Region* const region = is_host_address(address) ? runtime.device.heap.find(address) : nullptr;
  const bool is_fetch = (registers.gregs[REG_ERR] & kFaultWasFetch) != 0;
  if (region == nullptr || region->is_freed || region->space == Space::Const || is_fetch) return false;

  protect_pages({page_start(address), page_start(address) + kHostPageBytes, kOpenPage});
  GuardState& state = guard_state();
  if (note_race(runtime, *region, address, registers)) {
    open_all_pages();
  } else if (state.steps_since_call < kMaxStepsBetweenCalls && state.steps < kMaxStepsInAll) {
    ++state.steps_since_call;
    ++state.steps;
    is_stepping = true;
    registers.gregs[REG_EFL] |= kTrapFlag;
  }
  return true;
}

void pass_signal_on(struct sigaction& earlier, int signal, siginfo_t* details, void* context) {
  // The earlier handler may in turn hand it back, if it was installed over this one.
  const struct sigaction action = std::exchange(earlier, {});
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, details, context);
    earlier = action;
    return;
  }
  sigaction(signal, &action, nullptr);
  raise(signal);
}

void on_page_fault(int signal, siginfo_t* details, void* context) {
  const int callers_errno = errno;
  mcontext_t& registers = static_cast<ucontext_t*>(context)->uc_mcontext;
  const bool is_taken = details->si_code == SEGV_ACCERR && take_fault(address_of(details->si_addr), registers);
  errno = callers_errno;
  if (!is_taken) pass_signal_on(guard_state().earlier_fault_action, signal, details, context);
}

void on_step(int signal, siginfo_t* details, void* context) {
  if (!std::exchange(is_stepping, false))
    return pass_signal_on(guard_state().earlier_trap_action, signal, details, context);
  static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL] &= ~kTrapFlag;
  const std::lock_guard lock(Runtime::instance().mutex);
  std::ranges::for_each(guard_state().pages, protect_pages);
}

// The program may have installed its own since the last time.
void install_handler(int signal, void (*handler)(int, siginfo_t*, void*), struct sigaction& earlier) {
  struct sigaction action {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  struct sigaction replaced {};
  sigaction(signal, &action, &replaced);
  if (replaced.sa_sigaction != handler) earlier = replaced;
}

void raise_races_at_exit() { nothing_to_do(); }

void arm_guard() {
  Runtime& runtime = Runtime::instance();
  if (!runtime.device.heap.has_host_spans() || runtime.timeline().is_idle()) return;
  GuardState& state = guard_state();
  for (const Region* const region : runtime.device.heap.host_visible()) add_pages_in_use(runtime, *region, state.pages);
  if (state.pages.empty()) return;
  [[maybe_unused]] static const int registered = std::atexit(raise_races_at_exit);
  install_handler(SIGSEGV, on_page_fault, state.earlier_fault_action);
  install_handler(SIGTRAP, on_step, state.earlier_trap_action);
  state.steps_since_call = 0;
  std::ranges::for_each(state.pages, protect_pages);
}

}  // namespace

HostGuard::Lifted::Lifted() {
  ++guard_state().lifts;
  open_all_pages();
}

HostGuard::Lifted::~Lifted() {
  if (--guard_state().lifts == 0) arm_guard();
}

HostGuard::Armed::Armed() : lifts_(std::exchange(guard_state().lifts, 0)) { arm_guard(); }

HostGuard::Armed::~Armed() {
  guard_state().lifts = lifts_;
  open_all_pages();
}

void HostGuard::raise_races(Device& device) {
  if (guard_state().races.empty()) return;
  for (const EarlyTouch& touch : std::exchange(guard_state().races, {})) {
    const tasks::HostRace race{.place = touch.allocation->describe(static_cast<int64_t>(touch.earlier.offset)),
                               .earlier = {touch.task, touch.earlier.tick, touch.earlier.kind.writes},
                               .site = touch.site,
                               .writes = touch.writes,
                               .is_in_host_function = touch.is_in_host_function};
    raise_fault(device, tasks::describe(race));
  }
}

void HostGuard::forget_races() { guard_state().races.clear(); }

}  // namespace warpcheck::emulator
