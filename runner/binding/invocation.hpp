// Calls one of a binding's functions across the C boundary.
#pragma once

#include <array>
#include <memory_resource>
#include <string>
#include <vector>

#include "reference/kernel.hpp"

namespace warpcheck {

class Invocation {
 public:
  Invocation(const Kernel& kernel, const Case& test_case, const abi::Callback& callback);

  // The next parameter, after any that are None.
  void pass(const Shape& shape, DType type, const void* data, const Shape& strides = {});
  void pass_stream(void* stream);
  void pass_inputs(const Case& test_case);
  // The type of the parameter that is next.
  DType next_type();

  abi::Result call();
  // What a rejection or an exception said.
  std::string message() const { return message_; }

 private:
  static constexpr int64_t kMessageCapacity = 1024;
  static constexpr size_t kRoomBytes = 1024;

  void skip_absent();

  const abi::Callback& callback_;
  AttributeMap attribute_values_;
  std::vector<abi::Attribute> attributes_;
  // The tensors and their strides go on the heap only once this is full.
  std::array<std::byte, kRoomBytes> room_;
  std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size(), std::pmr::new_delete_resource()};
  std::pmr::vector<abi::Tensor> tensors_{&memory_};
  char message_[kMessageCapacity];
};

}  // namespace warpcheck
