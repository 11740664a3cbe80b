// All that the emulator offers beyond the CUDA runtime API: its checks' verdict, feedback for a fuzzer, and tracing.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace warpcheck::emulator {

enum class FaultKind : uint8_t {
  OutOfBounds,
  Misaligned,
  InputModified,
  UnwrittenOutput,
  UninitializedRead,
  Race,
  BarrierDivergence,
  LaunchError,
  Hang,
  Trap,
  Unsupported,  // the emulator's lack, not the kernel's fault
  OverRation,
};

struct Fault {
  FaultKind kind;
  std::string message;
  std::string file = {};
  int64_t line = 0;
  std::string symptom = {};  // tells apart faults of one kind at one line; never holds a size
  std::string kernel = {};   // the __global__ function, if it happened in one
  // A race's other access, or where an undefined value was used.
  std::string other_file = {};
  int64_t other_line = 0;
};

struct Inquiry;

struct Feedback {
  std::span<uint8_t> counters;  // a power of two long
  void (*compared)(uint32_t site, uint64_t a, uint64_t b, bool is_equality) = nullptr;
};

// ptxas may or may not fuse a mul with an add, so half of the schedules do. It compiles a kernel once, so runs whose
// bits are compared must agree on this.
constexpr bool fuses_under(uint64_t schedule) {
  constexpr uint64_t kFusingBit = 4;
  return (schedule & kFusingBit) != 0;
}

// Which blocks of a dear launch run: the last, the first, and some between. checks/sampling.hpp says what follows from
// leaving out the others. With no budget and no blocks, launches are only recorded.
struct Sampling {
  // Warp instructions for each launch. One that is set to take more than twice this stops once it has spent it.
  uint64_t budget = UINT64_MAX;
  uint64_t least_blocks = 0;  // that run whatever they cost, within the ration
};

// Fault::symptom of an OverRation that more time would not mend.
inline constexpr const char* kNeedsUnknownValues = "needs unknown values";  // which blocks that did not run would give
inline constexpr const char* kTouchesTooMuch = "touches too much";

struct LoopTrips {
  uint32_t pc = 0;     // of its backward branch
  uint64_t turns = 0;  // the most times that one warp took it
};

struct LaunchRecord {
  std::string kernel;
  std::array<uint32_t, 3> grid = {}, block = {};
  uint64_t shared_bytes = 0;  // dynamic
  uint64_t blocks = 0;
  uint64_t blocks_run = 0;
  uint64_t instructions = 0;          // of their warps
  std::vector<LoopTrips> loops = {};  // under Settings::counts_loops: every loop of the kernel, in program order
  bool has_skipped_turns = false;
  bool is_last_block_idle = false;  // it stored nothing in global memory; only known under a budget
  // Under Settings::traces_wraps: the latest wrap on the way to an address or a loop's test, and each argument of 32
  // bits.
  std::optional<Fault> wrap = {};
  std::vector<std::pair<size_t, int32_t>> narrow_arguments = {};
};

// Gives the bytes of a buffer, from this offset on.
using ByteSource = std::function<void(uint64_t offset, std::span<uint8_t> bytes)>;

struct Settings {
  // Off, the emulator notices only what a GPU would: a wild or misaligned address, a trap, a refused launch.
  bool checks = false;
  bool trace = false;  // record where each NaN and Inf is born
  // Volatile accesses are data, which race as plain ones do.
  bool strict_volatile = false;
  uint64_t schedule = 0;  // seeds the order of blocks, warps and lanes; 0 is ascending
  // Warp instructions that may pass with no block finishing, before the launch is given up with no verdict.
  uint64_t hang_budget = uint64_t{1} << 32;
  // Warp instructions in all, after which the work is abandoned with no verdict.
  uint64_t ration = UINT64_MAX;
  Sampling sampling = {};
  // If this is set, each launch that the device accepts is added to it.
  std::shared_ptr<std::vector<LaunchRecord>> launches = {};
  bool counts_loops = false;
  // What may be touched of allocations that are paged, before the work is abandoned.
  uint64_t page_budget = UINT64_MAX;
  bool checks_races_in_pages = true;
  // Pages are dropped between blocks, and what they held becomes unknown. For a run that only asks whether the end of
  // a buffer is written.
  bool forgets_pages = false;
  bool skips_turns = false;   // of long loops: see checks/turn_skipper.hpp
  bool traces_wraps = false;  // it needs `launches`
  Feedback feedback;
  // Set while a kernel runs, so that a watchdog can leave that time to the budget above.
  std::atomic<bool>* in_kernel = nullptr;
  // Set once there has been something to check: a kernel, or an exported case.
  std::atomic<bool>* has_checked = nullptr;
  // Called at the first fault that stops work, inside the runtime call that met it. It may throw, to unwind the
  // launcher.
  std::function<void(const Fault&)> on_fault;

  // These two are for faults that work can go on from: all but a hang, a deadlock and a trap. Each hears only once of
  // one kind of fault at one place, and must not throw or call the runtime.
  //
  // Whether the user accepts the fault. It is asked of an undefined value as it is read, since it then counts as
  // defined.
  std::function<bool(const Fault&)> is_suppressed;
  // If this is set, it is given the faults that are not suppressed, and they stop nothing.
  std::function<void(const Fault&)> keep_going;

  // Without one, every racing read and every branch on an undefined value is a fault. See inquiry.hpp.
  std::shared_ptr<Inquiry> inquiry;
};

// How many threads ran one of the user's lines, or went one way at a branch on it.
struct CoveragePoint {
  std::string file;
  uint32_t line = 0;
  uint64_t branch = 0;  // 0 for the line itself; a branch's two ways differ in the last bit
  uint64_t count = 0;
  std::string kernel = {};  // set, with no file, for a point that counts all the threads of one __global__ function
};

enum class Role : uint8_t { Scratch, Input, Output, InputOutput };

// Work in a stream that is neither a kernel nor a copy: what a harness pretends, or a framework does on the host.
struct Work {
  struct Touch {
    const void* data;
    uint64_t bytes;
    bool writes;
  };

  std::string name;                // for messages
  std::vector<Touch> touches;      // only the race check hears of these
  std::function<void()> run = {};  // called at once, or at each launch of a graph that has captured it
};

class Control {
 public:
  // Forgets any fault and sticky error.
  virtual void begin(const Settings& settings) = 0;
  // Names a buffer, and narrows its allocation to exactly these bytes.
  virtual void label(const void* data, uint64_t bytes, int element_bytes, const std::string& name, Role role) = 0;
  // As an operation in that cudaStream_t, which races with what its stream does not order. begin() and label() count as
  // waits for the whole device.
  virtual void submit(void* stream, Work work) = 0;
  // A kernel that has just touched these, and that only a launch which may start early can overlap. It is not run.
  virtual void set_predecessor(const Work& work) = 0;
  // Whether the device has launches that start early. No other can meet a predecessor.
  virtual bool has_early_launch() const = 0;
  // Waits for the device, if there is no error to collect and the host can reach none of its memory. Otherwise it does
  // nothing, and gives false.
  virtual bool try_to_finish() = 0;
  // The first fault since begin().
  virtual const Fault* fault() const = 0;
  // Whether some element of a labelled buffer was never written, or holds an undefined value.
  virtual std::optional<Fault> inspect(const void* data) const = 0;
  // Under `trace`, where the NaN or Inf at this address was born. Nothing if it was copied from an input.
  virtual std::optional<Fault> explain(const void* element) const = 0;
  // What the kernels launched since the last call have reached. With `all_lines`, the lines of their modules' other
  // functions are listed too.
  virtual std::vector<CoveragePoint> take_coverage(bool all_lines) = 0;
  virtual uint64_t allocated_bytes() const = 0;
  virtual size_t module_count() const = 0;
  // What the loaded PTX was compiled for, such as "sm_80".
  virtual std::string architecture() const = 0;

 protected:
  ~Control() = default;
};

using ControlEntry = Control* (*)();
inline constexpr const char* kControlEntry = "warpcheck_emulator_control";

}  // namespace warpcheck::emulator
