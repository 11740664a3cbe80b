// What the self-checking test programs share: device buffers and a tally of wrong results.
#pragma once

#include <cstdio>
#include <vector>

template <class T>
class Buffer {
 public:
  explicit Buffer(size_t count) : count_(count) { cudaMalloc(&data_, count * sizeof(T)); }
  explicit Buffer(const std::vector<T>& host) : Buffer(host.size()) {
    cudaMemcpy(data_, host.data(), count_ * sizeof(T), cudaMemcpyHostToDevice);
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { cudaFree(data_); }

  T* data() const { return data_; }
  std::vector<T> read() const {
    std::vector<T> host(count_);
    cudaMemcpy(host.data(), data_, count_ * sizeof(T), cudaMemcpyDeviceToHost);
    return host;
  }

 private:
  T* data_ = nullptr;
  size_t count_;
};

inline int right = 0, wrong = 0;

inline void expect(const char* what, bool holds) {
  if (!holds) std::printf("wrong: %s\n", what);
  ++(holds ? right : wrong);
}

inline int finish() {
  expect("no CUDA error", cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess);
  std::printf("%d right, %d wrong\n", right, wrong);
  return wrong == 0 ? 0 : 1;
}
