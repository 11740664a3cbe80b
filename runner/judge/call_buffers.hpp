// The device memory of one call to a launcher: its inputs, its outputs and its workspaces.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runner/backend/backend.hpp"
#include "runner/binding/invocation.hpp"
#include "runner/judge/execution.hpp"

namespace warpcheck {

inline constexpr uint8_t kFirstPoison = 0xff;  // a NaN in every float type
inline constexpr uint8_t kSecondPoison = 0x5a;

// The byte for memory that the kernel should neither read nor leave as it is.
struct Poison {
  uint8_t byte = kFirstPoison;
  std::optional<size_t> input_with_other_gaps = {};  // gets the second between its elements
};

using Upload = std::function<std::shared_ptr<DeviceBuffer>(const BufferSpec& spec)>;

class CallBuffers {
 public:
  // The kernel and the case must outlive it. Throws Unavailable.
  CallBuffers(const Upload& upload, const Kernel& kernel, const Case& test_case, const KeptWorkspaces& kept,
              const Poison& poison);

  size_t parameter_count() const { return buffers_.size(); }
  // Null for a parameter that is no tensor. Two may share one.
  const DeviceBuffer* of(size_t parameter) const { return buffers_[parameter].get(); }

  void pass_to(Invocation& invocation, void* stream) const;
  // Uses again the memory of those that are there.
  void read_outputs(std::vector<Slot>& outputs) const;
  // `kept`, with what this call has left in it.
  KeptWorkspaces read_kept_workspaces(KeptWorkspaces kept) const;
  // Gives the inputs and the outputs the contents of another call's, which has the same layout.
  void copy_from(const CallBuffers& other) const;

  // What the caller's own work may be doing to these buffers, if the launcher's work is not ordered with it.
  std::vector<BufferUse> uses_before() const;
  std::vector<BufferUse> uses_by_predecessor() const;
  std::vector<BufferUse> uses_after() const;

 private:
  void upload_tensors(const Upload& upload, const Poison& poison);
  void upload_workspaces(const Upload& upload, const KeptWorkspaces& kept, const Poison& poison);
  const Tensor* tensor_of(int parameter) const;
  void add_uses(const std::vector<Argument>& arguments, bool writes, std::vector<BufferUse>& uses) const;

  const Kernel& kernel_;
  const Case& case_;
  std::vector<Tensor> workspaces_;
  std::vector<std::shared_ptr<DeviceBuffer>> buffers_;  // for each parameter
};

}  // namespace warpcheck
