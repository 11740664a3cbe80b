#include "runner/judge/call_buffers.hpp"

#include <algorithm>
#include <utility>

namespace warpcheck {

CallBuffers::CallBuffers(const Upload& upload, const Kernel& kernel, const Case& test_case, const KeptWorkspaces& kept,
                         const Poison& poison)
    : kernel_(kernel),
      case_(test_case),
      workspaces_(kernel.workspaces_for(test_case).value()),
      buffers_(kernel.binding.parameters.size()) {
  upload_tensors(upload, poison);
  upload_workspaces(upload, kept, poison);
}

void CallBuffers::upload_tensors(const Upload& upload, const Poison& poison) {
  const auto poison_for = [&](const Argument& argument) {
    const std::optional<size_t>& other = poison.input_with_other_gaps;
    return other && kernel_.inputs[*other].parameter == argument.parameter ? kSecondPoison : poison.byte;
  };
  for (const auto& [output, input] : case_.in_place) {
    const Argument& argument = kernel_.inputs[input];
    buffers_[argument.parameter] =
        upload({case_.input(input), argument.name, BufferRole::InputOutput, poison_for(argument)});
    buffers_[kernel_.outputs[output].parameter] = buffers_[argument.parameter];
  }
  const auto upload_once = [&](const Argument& argument, const Slot& slot, BufferRole role) {
    if (!slot || buffers_[argument.parameter]) return;
    const bool is_in_out = kernel_.binding.parameters[argument.parameter].direction == Direction::InOut;
    if (is_in_out) role = BufferRole::InputOutput;
    buffers_[argument.parameter] = upload({*slot, argument.name, role, poison_for(argument)});
  };
  for (size_t i = 0; i < kernel_.inputs.size(); ++i) upload_once(kernel_.inputs[i], case_.inputs[i], BufferRole::Input);
  for (size_t i = 0; i < kernel_.outputs.size(); ++i)
    upload_once(kernel_.outputs[i], case_.outputs[i], BufferRole::Output);
}

// A kept workspace is the start of one long buffer of zeros, so calls of any size can share it.
void CallBuffers::upload_workspaces(const Upload& upload, const KeptWorkspaces& kept, const Poison& poison) {
  for (size_t i = 0; i < workspaces_.size(); ++i) {
    const Argument& argument = kernel_.workspaces[i];
    Tensor& tensor = workspaces_[i];
    if (kernel_.contract.zeroed_once.contains(argument.parameter)) {
      if (kept.contains(argument.parameter)) tensor.bytes = kept.at(argument.parameter);
      tensor.bytes.resize(tensor.size() * bytes_of(tensor.dtype));
    }
    buffers_[argument.parameter] = upload({tensor, argument.name, BufferRole::Scratch, poison.byte});
  }
}

// An InOut is passed as the input that it is.
const Tensor* CallBuffers::tensor_of(int parameter) const {
  for (size_t i = 0; i < kernel_.inputs.size(); ++i) {
    if (kernel_.inputs[i].parameter == parameter && case_.inputs[i]) return &*case_.inputs[i];
  }
  for (size_t i = 0; i < kernel_.outputs.size(); ++i) {
    if (kernel_.outputs[i].parameter == parameter && case_.outputs[i]) return &*case_.outputs[i];
  }
  for (size_t i = 0; i < workspaces_.size(); ++i) {
    if (kernel_.workspaces[i].parameter == parameter) return &workspaces_[i];
  }
  return nullptr;
}

void CallBuffers::pass_to(Invocation& invocation, void* stream) const {
  for (int parameter = 0; parameter < std::ssize(buffers_); ++parameter) {
    const Tensor* const tensor = tensor_of(parameter);
    if (tensor != nullptr) invocation.pass(tensor->shape, tensor->dtype, buffers_[parameter]->data(), tensor->strides);
    if (parameter == kernel_.stream) invocation.pass_stream(stream);
  }
}

void CallBuffers::read_outputs(std::vector<Slot>& outputs) const {
  outputs.resize(kernel_.outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Argument& output = kernel_.outputs[i];
    if (!output.is_present()) continue;
    Tensor& tensor = outputs[i] ? *outputs[i] : outputs[i].emplace();
    buffers_[output.parameter]->read_into(tensor, output.dtype);
  }
}

KeptWorkspaces CallBuffers::read_kept_workspaces(KeptWorkspaces kept) const {
  for (const int parameter : kernel_.contract.zeroed_once) {
    const Tensor left = buffers_[parameter]->read(kernel_.binding.parameters[parameter].dtype);
    std::vector<uint8_t>& bytes = kept[parameter];
    bytes.resize(std::max(bytes.size(), left.bytes.size()));
    std::ranges::copy(left.bytes, bytes.begin());
  }
  return kept;
}

void CallBuffers::copy_from(const CallBuffers& other) const {
  for (int parameter = 0; parameter < std::ssize(buffers_); ++parameter) {
    const bool is_kept = kernel_.contract.zeroed_once.contains(parameter);
    if (buffers_[parameter] && !is_kept) buffers_[parameter]->copy_from(*other.buffers_[parameter]);
  }
}

void CallBuffers::add_uses(const std::vector<Argument>& arguments, bool writes, std::vector<BufferUse>& uses) const {
  for (const Argument& argument : arguments) {
    if (!argument.is_present() || kernel_.contract.stable.contains(argument.parameter)) continue;
    const DeviceBuffer* const buffer = of(argument.parameter);
    if (std::ranges::count(uses, buffer, &BufferUse::buffer) == 0) uses.push_back({.buffer = buffer, .writes = writes});
  }
}

std::vector<BufferUse> CallBuffers::uses_before() const {
  std::vector<BufferUse> uses;
  add_uses(kernel_.inputs, /*writes=*/true, uses);
  return uses;
}

std::vector<BufferUse> CallBuffers::uses_by_predecessor() const {
  std::vector<BufferUse> uses = uses_before();
  add_uses(kernel_.outputs, /*writes=*/false, uses);
  return uses;
}

std::vector<BufferUse> CallBuffers::uses_after() const {
  std::vector<BufferUse> uses;
  add_uses(kernel_.outputs, /*writes=*/false, uses);
  add_uses(kernel_.inputs, /*writes=*/true, uses);
  add_uses(kernel_.workspaces, /*writes=*/true, uses);
  return uses;
}

}  // namespace warpcheck
