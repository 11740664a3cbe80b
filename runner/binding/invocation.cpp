#include "runner/binding/invocation.hpp"

#include "reference/registry.hpp"
#include "runner/binding/abi_values.hpp"
#include "runner/binding/float_modes.hpp"
#include "runner/binding/oracle_table.hpp"

namespace warpcheck {

Invocation::Invocation(const Kernel& kernel, const Case& test_case, const abi::Callback& callback)
    : callback_(callback) {
  message_[0] = '\0';
  tensors_.reserve(callback.parameter_count);
  if (!callback.takes_attributes) return;
  attribute_values_ = kernel.op != nullptr ? completed_attributes(*kernel.op, test_case) : test_case.attributes;
  for (const auto& [name, value] : attribute_values_) attributes_.push_back({name.c_str(), value_to_abi(value)});
}

void Invocation::skip_absent() {
  while (std::ssize(tensors_) < callback_.parameter_count &&
         callback_.parameters[tensors_.size()].direction == Direction::None)
    tensors_.emplace_back();
}

DType Invocation::next_type() {
  skip_absent();
  return callback_.parameters[tensors_.size()].dtype;
}

void Invocation::pass(const Shape& shape, DType type, const void* data, const Shape& strides) {
  skip_absent();
  const std::span own_strides(std::pmr::polymorphic_allocator<int64_t>(&memory_).allocate(shape.size()), shape.size());
  if (strides.empty()) {
    write_row_major_strides(shape, own_strides);
  } else {
    std::ranges::copy(strides, own_strides.begin());
  }
  tensors_.push_back({.data = const_cast<void*>(data),
                      .dims = shape.data(),
                      .strides = own_strides.data(),
                      .rank = std::ssize(shape),
                      .dtype = type});
}

void Invocation::pass_stream(void* stream) {
  skip_absent();
  tensors_.emplace_back().data = stream;
}

void Invocation::pass_inputs(const Case& test_case) {
  for (const Slot& input : test_case.inputs) {
    if (input) pass(input->shape, input->dtype, input->bytes.data());
  }
}

abi::Result Invocation::call() {
  skip_absent();
  const abi::Call call{.tensors = tensors_.data(),
                       .attributes = attributes_.data(),
                       .attribute_count = std::ssize(attributes_),
                       .oracle = &oracle_table(),
                       .message = message_,
                       .message_capacity = kMessageCapacity};
  const abi::Result result = callback_.invoke(callback_.context, &call);
  restore_float_modes();
  return result;
}

}  // namespace warpcheck
