// Runs one saved case against a binding, with nothing but the CUDA runtime. `warpcheck export` copies this into each
// repro.cu, after the kernels and before the case.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>
#include <warpcheck/kernel.hpp>

// warpcheck's emulator defines this, to order blocks, warps and lanes. A GPU chooses its own order.
extern "C" __attribute__((weak)) void warpcheck_set_schedule(uint64_t schedule);

namespace warpcheck::reproduction {

struct Repeat {
  uint64_t bits;
  int64_t count;
};

// An element is right if any rule that covers it accepts it.
struct Rule {
  enum Kind { Exactly, Between, AnyNaN };

  int64_t first, count;
  Kind kind;
  uint64_t lo = 0, hi = 0;
};

struct Element {
  enum Kind { Unsigned, Signed, Float };

  abi::DType dtype;
  int bytes;
  Kind kind;
  uint64_t nan_above = 0;  // a float whose bits, less its sign, are above this is a NaN
};

struct Tensor {
  const char* name;
  int parameter;  // of the launcher
  int buffer;     // the parameter whose buffer it is in
  Element element;
  std::vector<int64_t> shape, strides;
  int64_t offset;              // bytes past a 256-byte boundary
  std::vector<Repeat> values;  // of an input, row-major
  std::vector<Rule> rules;     // for an output; none if its values are not compared
};

struct Case {
  std::vector<Tensor> inputs, outputs;
  uint64_t schedule = 0;
  int64_t first_row = 0;  // of the main case, if this holds only some of its rows
};

using Bits = std::vector<uint64_t>;

template <class... Argument>
[[noreturn]] void fail(const char* format, Argument... arguments) {
  std::printf("FAIL: ");
  std::printf(format, arguments...);
  std::printf("\n");
  std::exit(1);
}

inline void require(cudaError_t status, const char* when) {
  if (status != cudaSuccess) fail("%s %s", cudaGetErrorString(status), when);
}

// Where each element lies, in elements from the first.
inline std::vector<int64_t> places_of(const Tensor& tensor) {
  std::vector<int64_t> places{0};
  for (size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    std::vector<int64_t> finer;
    for (const int64_t place : places) {
      for (int64_t i = 0; i < tensor.shape[axis]; ++i) finer.push_back(place + i * tensor.strides[axis]);
    }
    places = finer;
  }
  return places;
}

inline Bits values_of(const Tensor& tensor) {
  Bits values;
  for (const Repeat& repeat : tensor.values) values.insert(values.end(), repeat.count, repeat.bits);
  return values;
}

// A tensor's allocation. All of it but an input's elements starts as poison.
struct Buffer {
  Buffer(const Tensor& tensor, int poison)
      : places(places_of(tensor)), width(tensor.element.bytes), offset(tensor.offset) {
    before.assign(offset + (places.empty() ? 0 : (places.back() + 1) * width), static_cast<char>(poison));
    const Bits values = values_of(tensor);
    for (size_t i = 0; i < values.size(); ++i) std::memcpy(&before[offset + places[i] * width], &values[i], width);
    require(cudaMalloc(&device, before.empty() ? 1 : before.size()), "while allocating");
    require(cudaMemcpy(device, before.data(), before.size(), cudaMemcpyHostToDevice), "while uploading");
  }

  // Gives the elements, and fails if the kernel has changed what it may not.
  Bits download(const char* name, bool is_output) const {
    std::string after = before;
    require(cudaMemcpy(after.data(), device, after.size(), cudaMemcpyDeviceToHost), "while downloading");
    Bits values(places.size());
    for (size_t i = 0; i < places.size() && is_output; ++i) {
      const int64_t at = offset + places[i] * width;
      std::memcpy(&values[i], &after[at], width);
      std::memcpy(&after[at], &before[at], width);
    }
    if (after != before)
      fail(is_output ? "the kernel wrote outside the elements of %s" : "the kernel changed its input %s", name);
    return values;
  }

  std::vector<int64_t> places;
  int64_t width, offset;
  std::string before;
  char* device = nullptr;
};

// Returns what the function said if it threw or rejected its tensors, and else nothing.
inline std::string call(const abi::Callback& callback, const abi::Tensor* tensors,
                        const std::vector<abi::Attribute>& attributes) {
  char message[1024] = "";
  const abi::Call arguments{tensors, attributes.data(), static_cast<int64_t>(attributes.size()),
                            nullptr, message,           sizeof(message)};
  return callback.invoke(callback.context, &arguments) == abi::Result::Accepted ? ""
         : *message != 0                                                        ? message
                                                                                : "no reason given";
}

inline std::vector<Bits> launch(const abi::Kernel& kernel, const Case& test_case,
                                const std::vector<abi::Attribute>& attributes, int poison) {
  if (warpcheck_set_schedule != nullptr) warpcheck_set_schedule(test_case.schedule);
  std::vector<abi::Tensor> arguments(kernel.launch.parameter_count);
  std::vector<Buffer> buffers;
  std::vector<size_t> buffer_of(arguments.size(), SIZE_MAX);
  for (const auto* side : {&test_case.inputs, &test_case.outputs}) {
    for (const Tensor& tensor : *side) {
      if (buffer_of[tensor.buffer] == SIZE_MAX) {
        buffer_of[tensor.buffer] = buffers.size();
        buffers.emplace_back(tensor, poison);
      }
      arguments[tensor.parameter] = {buffers[buffer_of[tensor.buffer]].device + tensor.offset, tensor.shape.data(),
                                     tensor.strides.data(), static_cast<int64_t>(tensor.shape.size()),
                                     tensor.element.dtype};
    }
  }
  require(cudaDeviceSynchronize(), "while uploading");
  if (const std::string thrown = call(kernel.launch, arguments.data(), attributes); !thrown.empty())
    fail("the launcher threw: %s", thrown.c_str());
  require(cudaGetLastError(), "at the launch");
  require(cudaDeviceSynchronize(), "in the kernel");
  std::vector<Bits> outputs;
  std::vector<bool> is_written(arguments.size());
  for (const Tensor& output : test_case.outputs) {
    outputs.push_back(buffers[buffer_of[output.buffer]].download(output.name, true));
    is_written[output.buffer] = true;
  }
  for (const Tensor& input : test_case.inputs) {
    if (!is_written[input.buffer]) buffers[buffer_of[input.buffer]].download(input.name, false);
  }
  for (const Buffer& buffer : buffers) cudaFree(buffer.device);
  return outputs;
}

// Orders elements as their values do, with the two zeros equal.
inline uint64_t rank_of(const Element& element, uint64_t bits) {
  const uint64_t sign = uint64_t{1} << (8 * element.bytes - 1);
  if (element.kind != Element::Float) return element.kind == Element::Signed ? bits ^ sign : bits;
  return (bits & sign) != 0 ? sign - (bits ^ sign) : sign + bits;
}

inline bool accepts(const Rule& rule, const Element& element, uint64_t bits) {
  if (rule.kind == Rule::Exactly) return bits == rule.lo;
  const uint64_t magnitude = bits & ~(uint64_t{1} << (8 * element.bytes - 1));
  if (element.kind == Element::Float && magnitude > element.nan_above) return rule.kind == Rule::AnyNaN;
  return rule.kind == Rule::Between && rank_of(element, rule.lo) <= rank_of(element, bits) &&
         rank_of(element, bits) <= rank_of(element, rule.hi);
}

inline void judge(const Tensor& output, const Bits& values) {
  std::vector<bool> is_right(values.size(), output.rules.empty());
  for (const Rule& rule : output.rules) {
    for (int64_t i = rule.first; i < rule.first + rule.count; ++i)
      is_right[i] = is_right[i] || accepts(rule, output.element, values[i]);
  }
  for (size_t i = 0; i < values.size(); ++i) {
    if (!is_right[i])
      fail("element %zu of %s has the bits 0x%llx, which no rule accepts", i, output.name,
           static_cast<unsigned long long>(values[i]));
  }
}

// The binding's own .check(), which takes dense tensors on the host.
inline void run_check(const abi::Callback& check, const Case& test_case, const std::vector<Bits>& outputs,
                      const std::vector<abi::Attribute>& attributes) {
  const size_t count = test_case.inputs.size() + outputs.size();
  std::vector<Bits> storage(count);
  std::vector<std::vector<int64_t>> strides(count);
  std::vector<abi::Tensor> arguments(check.parameter_count);
  for (size_t parameter = 0, next = 0; parameter < arguments.size(); ++parameter) {
    if (check.parameters[parameter].direction == abi::Direction::None) continue;
    const bool is_input = next < test_case.inputs.size();
    const Tensor& tensor = is_input ? test_case.inputs[next] : test_case.outputs[next - test_case.inputs.size()];
    const Bits values = is_input ? values_of(tensor) : outputs[next - test_case.inputs.size()];
    storage[next].resize(values.size());
    char* const bytes = reinterpret_cast<char*>(storage[next].data());
    for (size_t i = 0; i < values.size(); ++i)
      std::memcpy(bytes + i * tensor.element.bytes, &values[i], tensor.element.bytes);
    strides[next].assign(tensor.shape.size(), 1);
    for (size_t axis = tensor.shape.size(); axis > 1; --axis)
      strides[next][axis - 2] = strides[next][axis - 1] * tensor.shape[axis - 1];
    arguments[parameter] = {bytes, tensor.shape.data(), strides[next++].data(),
                            static_cast<int64_t>(tensor.shape.size()), tensor.element.dtype};
  }
  if (const std::string why = call(check, arguments.data(), attributes); !why.empty())
    fail("the binding's .check() rejects the outputs: %s", why.c_str());
}

inline const abi::Kernel& find_kernel(const std::string& name) {
  for (const abi::Kernel* kernel = warpcheck_kernels_v1(); kernel != nullptr; kernel = kernel->next) {
    std::string own = kernel->written;
    if (kernel->op != nullptr) own.resize(own.rfind(',', own.size() - std::strlen(kernel->op) - 1));
    own.resize(own.find_last_not_of(' ') + 1);
    for (const abi::Clause* clause = kernel->clauses; clause != nullptr; clause = clause->next) {
      if (std::strcmp(clause->name, "name") == 0) own = clause->arguments[0].text;
    }
    if (own == name) return *kernel;
  }
  std::fprintf(stderr, "There is no kernel named '%s'.\n", name.c_str());
  std::exit(2);
}

// Each of `same_bits` must give the bits that the main case gives for its rows. Returns the exit status.
inline int reproduce(const std::string& name, const std::vector<std::pair<const char*, detail::Value>>& settings,
                     const Case& test_case, const std::vector<Case>& same_bits) {
  if (const cudaError_t status = cudaFree(nullptr); status != cudaSuccess) {
    std::fprintf(stderr, "There is no usable GPU (%s). `warpcheck run repro.cu` needs none.\n",
                 cudaGetErrorString(status));
    return 3;
  }
  const abi::Kernel& kernel = find_kernel(name);
  std::vector<abi::Attribute> attributes;
  for (const auto& [attribute, value] : settings) attributes.push_back({attribute, value.raw()});
  const auto for_each_clause = [&](const char* wanted, const auto& visit) {
    for (const abi::Clause* clause = kernel.clauses; clause != nullptr; clause = clause->next) {
      if (std::strcmp(clause->name, wanted) == 0) visit(clause->callback);
    }
  };
  for_each_clause("setup", [&](const abi::Callback& step) { call(step, nullptr, attributes); });
  // An element that is never written keeps its poison. It cannot be a result if it keeps both.
  const std::vector<Bits> outputs = launch(kernel, test_case, attributes, 0xff);
  const std::vector<Bits> again = launch(kernel, test_case, attributes, 0x5a);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& output = test_case.outputs[i];
    const int unused = 64 - 8 * output.element.bytes;
    for (size_t at = 0; at < outputs[i].size(); ++at) {
      if (outputs[i][at] == ~uint64_t{0} >> unused && again[i][at] == uint64_t{0x5a5a5a5a5a5a5a5a} >> unused)
        fail("element %zu of %s was never written", at, output.name);
    }
    judge(output, outputs[i]);
    judge(output, again[i]);
  }
  for_each_clause("check", [&](const abi::Callback& check) { run_check(check, test_case, outputs, attributes); });
  for (const Case& other : same_bits) {
    const std::vector<Bits> others = launch(kernel, other, attributes, 0xff);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const size_t skipped =
          other.first_row == 0 ? 0 : outputs[i].size() / test_case.outputs[i].shape[0] * other.first_row;
      for (size_t at = 0; at < others[i].size(); ++at) {
        if (others[i][at] != outputs[i][skipped + at])
          fail("element %zu of %s has other bits under another schedule, or in a smaller batch", skipped + at,
               test_case.outputs[i].name);
      }
    }
  }
  std::printf("PASS\n");
  return 0;
}

}  // namespace warpcheck::reproduction
