// Runs a kernel's launcher on a case, on any backend, and brings back its outputs or the fault that stopped it.
#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "reference/kernel.hpp"
#include "runner/backend/backend.hpp"
#include "runner/judge/call_buffers.hpp"
#include "runner/judge/consequence.hpp"
#include "runner/judge/suppression_tally.hpp"
#include "runner/progress.hpp"

namespace warpcheck {

struct LaunchOptions {
  uint64_t schedule = 0;
  bool is_rationed = false;  // a large case may be abandoned if it takes too much work
  emulator::Feedback feedback = {};
  std::shared_ptr<SuppressionTally> suppressions = {};
  std::optional<size_t> input_with_other_gaps = {};  // gets another poison between its elements
  // If set, the launcher is captured in a graph on this case's values, which is replayed on them and then on its own.
  const Case* captured_on = nullptr;
  emulator::Sampling sampling = {};
  Upload upload = {};  // in the place of the backend's
};

class Launcher {
 public:
  Launcher(Backend& backend, const Kernel& kernel, const abi::Callback& function, bool may_be_unwound,
           Progress& progress)
      : backend_(backend), kernel_(kernel), function_(function), may_be_unwound_(may_be_unwound), progress_(progress) {}

  const Kernel& kernel() const { return kernel_; }
  Execution run(const Case& test_case, const LaunchOptions& options);
  // Runs the cases together, and keeps what each gives for the next run() of it. Those of an earlier call are dropped.
  void run_ahead(std::vector<Case> cases);
  bool has_run_ahead(const Case& test_case) const;
  // Only calls the launcher, under the caller's settings. The inputs need no bytes.
  Outcome call(const Case& test_case, RunSettings settings, const LaunchOptions& options = {});
  RunSettings settings_for(const Case& test_case, const LaunchOptions& options) const;
  // Every run starts from these, so that a call can be run again.
  void set_workspaces(KeptWorkspaces&& kept) {
    if (!kernel_.workspaces.empty()) kept_ = std::move(kept);
  }

  // Takes outputs that it gave and that nobody needs any more, for their memory.
  void recycle(std::vector<Slot>&& outputs);

  // Whether the element holds what an output starts with.
  bool looks_unwritten(const Tensor& output, int64_t element) const;

  bool can_trace() const { return backend_.watches_kernels(); }
  // Runs the case again to find where the NaN or Inf in one element was born. Nothing on a GPU, or if it is a copy.
  std::optional<emulator::Fault> trace(const Case& test_case, const LaunchOptions& options, size_t output,
                                       int64_t element);

  // Whether the device has failed, so that only a new process can go on.
  bool is_spent() const { return has_lost_device_ || backend_.is_spent(); }

 private:
  struct RunAhead {
    Case test_case;
    Execution execution;
  };

  RunSettings new_settings() const;
  void fit_to_case(RunSettings& settings, const Case& test_case, const LaunchOptions& options) const;
  void add_own_hooks(RunSettings& settings) const;
  CallBuffers upload(const Case& test_case, const LaunchOptions& options, uint8_t poison);
  DeviceStream* stream_for(const Case& test_case);
  Outcome invoke(const Case& test_case, const CallBuffers& buffers, const DeviceStream* stream);
  template <class Work>
  Outcome run_on_device(const Work& work);
  Outcome invoke_among_neighbours(const Case& test_case, const CallBuffers& buffers);
  Outcome launch(const Case& test_case, const LaunchOptions& options, const CallBuffers& buffers, uint8_t poison);
  Outcome capture_and_replay(const Case& test_case, const LaunchOptions& options, const CallBuffers& buffers,
                             uint8_t poison);
  Execution run_once(const Case& test_case, const LaunchOptions& options, const RunSettings& settings, uint8_t poison);
  void inspect(const CallBuffers& buffers, const LaunchOptions& options, Execution& execution) const;
  void collect(const CallBuffers& buffers, const LaunchOptions& options, Execution& execution);
  Execution run_with_first_poison(const Case& test_case, const LaunchOptions& options);
  void set_up_trial(const Case& test_case, const LaunchOptions& options, const emulator::Trial& trial,
                    std::optional<uint64_t> ration);
  Execution settle_doubts(const Case& test_case, const LaunchOptions& options, Execution first);
  Execution run_watched(const Case& test_case, const LaunchOptions& options);
  Execution run_with_poisons(const Case& test_case, const LaunchOptions& options);

  Backend& backend_;
  const Kernel& kernel_;
  const abi::Callback function_;
  const bool may_be_unwound_;
  Progress& progress_;
  const Upload upload_by_backend_ = [&backend = backend_](const BufferSpec& spec) { return backend.upload(spec); };
  RunSettings trial_settings_ = new_settings();  // each trial uses them again
  KeptWorkspaces kept_;
  std::vector<Slot> spare_outputs_;
  std::vector<RunAhead> ahead_;
  bool can_unwind_ = false;  // the function is on the stack, and may be unwound
  bool has_lost_device_ = false;
};

}  // namespace warpcheck
