// What the kernels in this folder share: grid-stride loops, arithmetic types, and reductions across a warp or a block.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include <warpcheck/kernel.hpp>

using warpcheck::Attributes;
using warpcheck::In;
using warpcheck::InOut;
using warpcheck::Out;

constexpr int kWarp = 32;
constexpr int kThreads = 128;
constexpr int kMaxBlocks = 256;
constexpr unsigned kAllLanes = ~0u;

// The type that T is computed in. Integers become unsigned, so that overflow wraps and is defined.
template <class T>
using Wide = std::conditional_t<std::is_integral_v<T>, std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>,
                                std::conditional_t<std::is_same_v<T, double>, double, float>>;

// Never 0, which CUDA refuses, and never over the grid's limit: the kernels loop over what is left.
inline unsigned blocks_for(int64_t items, int64_t per_block = kThreads) {
  const int64_t blocks = (items + per_block - 1) / per_block;
  return blocks < 1 ? 1 : blocks > kMaxBlocks ? kMaxBlocks : blocks;
}

__device__ inline int64_t first_item() { return int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline int64_t item_stride() { return int64_t{gridDim.x} * blockDim.x; }

template <class Body>
__global__ void each_item(int64_t count, Body body) {
  for (int64_t i = first_item(); i < count; i += item_stride()) body(i);
}

// Calls body(i) on one thread for each i in [0, count).
template <class Body>
void for_items(int64_t count, Body body) {
  each_item<<<blocks_for(count), kThreads>>>(count, body);
}

template <class Body>
__global__ void each_row(int64_t rows, Body body) {
  for (int64_t row = first_item() / kWarp; row < rows; row += item_stride() / kWarp) body(row, threadIdx.x % kWarp);
}

// Calls body(row, lane) on one whole warp for each row.
template <class Body>
void for_rows(int64_t rows, Body body) {
  each_row<<<blocks_for(rows, kThreads / kWarp), kThreads>>>(rows, body);
}

template <class T>
__device__ T warp_sum(T value) {
  for (int offset = kWarp / 2; offset > 0; offset /= 2) value += __shfl_xor_sync(kAllLanes, value, offset);
  return value;
}

// It drops a NaN, which then still reaches the result through the sum that follows.
template <class T>
__device__ T warp_max(T value) {
  for (int offset = kWarp / 2; offset > 0; offset /= 2) value = fmax(value, __shfl_xor_sync(kAllLanes, value, offset));
  return value;
}

// A tensor seen as [outer, length, inner] around one axis. A line runs along that axis.
struct Axis {
  template <class Tensor>
  Axis(const Tensor& tensor, int64_t axis) : length(tensor.dim(axis)), inner(tensor.stride(axis)) {
    for (int64_t i = 0; i < tensor.rank(); ++i)
      lines *= i == (axis + tensor.rank()) % tensor.rank() ? 1 : tensor.dim(i);
  }

  __device__ int64_t start(int64_t line) const { return line / inner * length * inner + line % inner; }

  int64_t length, inner, lines = 1;
};

// Maps a flat position in some shape to an offset, by one stride for each axis. Axes of length 1 are left out, so 32
// are enough for any tensor that is not empty.
struct Strides {
  void add(int64_t length, int64_t stride) {
    if (length <= 1) return;
    if (rank > 0 && steps[rank - 1] == stride * length) {
      lengths[rank - 1] *= length;
      steps[rank - 1] = stride;
    } else {
      lengths[rank] = length;
      steps[rank++] = stride;
    }
  }

  // The first `rank` axes of `to`, with `from` broadcast to them. `skip` leaves out that many last axes of each.
  template <class From, class To>
  static Strides broadcast(const From& from, const To& to, int64_t from_skip = 0, int64_t to_skip = 0) {
    Strides strides;
    for (int64_t back = to.rank() - to_skip; back >= 1; --back) {
      const bool repeats = back > from.rank() - from_skip || from.dim(-back - from_skip) == 1;
      strides.add(to.dim(-back - to_skip), repeats ? 0 : from.stride(-back - from_skip));
    }
    return strides;
  }

  __device__ int64_t operator()(int64_t position) const {
    if (rank == 0) return 0;
    int64_t offset = 0;
    for (int axis = rank - 1; axis > 0; --axis) {
      offset += position % lengths[axis] * steps[axis];
      position /= lengths[axis];
    }
    return offset + position * steps[0];
  }

  int rank = 0;
  int64_t lengths[32], steps[32];
};
