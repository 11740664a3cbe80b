// CUB, Thrust and cooperative groups, each checked against the standard library. Exits 1 on a wrong result.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <thrust/device_vector.h>
#include <thrust/transform.h>
#include <cub/block/block_reduce.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include <algorithm>
#include <numeric>
#include <vector>

#include "expect.cuh"

namespace cg = cooperative_groups;

constexpr int kCount = 20011;  // several tiles of each algorithm, and a ragged last one
constexpr int kThreads = 256;

struct Affine {
  __host__ __device__ int operator()(int x) const { return 3 * x + 1; }
};

__global__ void block_reduce(const int* x, int* total) {
  using Reduce = cub::BlockReduce<int, kThreads>;
  __shared__ Reduce::TempStorage storage;
  const int i = blockIdx.x * kThreads + threadIdx.x;
  const int sum = Reduce(storage).Sum(i < kCount ? x[i] : 0);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

template <int Width>
__global__ void tile_reduce(const int* x, int* total) {
  const auto tile = cg::tiled_partition<Width>(cg::this_thread_block());
  const int i = blockIdx.x * kThreads + threadIdx.x;
  const int sum = cg::reduce(tile, i < kCount ? x[i] : 0, cg::plus<int>());
  if (tile.thread_rank() == 0) atomicAdd(total, sum);
}

__global__ void coalesced_reduce(const int* x, int* total) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i >= kCount || x[i] == 0) return;
  const auto group = cg::coalesced_threads();
  const int sum = cg::reduce(group, x[i], cg::plus<int>());
  if (group.thread_rank() == 0) atomicAdd(total, sum);
}

// Each block reads what the next one wrote before the grid barrier.
__global__ void rotate_across_blocks(int* scratch, int* y) {
  const auto grid = cg::this_grid();
  scratch[grid.thread_rank()] = grid.thread_rank();
  grid.sync();
  y[grid.thread_rank()] = scratch[(grid.thread_rank() + blockDim.x) % grid.size()];
}

template <class Algorithm>
void with_scratch(Algorithm algorithm) {
  size_t bytes = 0;
  algorithm(nullptr, bytes);
  Buffer<char> scratch(bytes);
  expect("a CUB call", algorithm(scratch.data(), bytes) == cudaSuccess);
}

int main() {
  std::vector<int> host(kCount);
  for (int i = 0; i < kCount; ++i) host[i] = (i * 7919) % 2003 - 1000;
  const int total = std::accumulate(host.begin(), host.end(), 0);
  const Buffer<int> x(host);
  std::vector<int> expected(kCount);

  Buffer<int> sum(1);
  with_scratch([&](void* p, size_t& n) { return cub::DeviceReduce::Sum(p, n, x.data(), sum.data(), kCount); });
  expect("DeviceReduce", sum.read()[0] == total);

  Buffer<int> scan(kCount);
  with_scratch([&](void* p, size_t& n) { return cub::DeviceScan::InclusiveSum(p, n, x.data(), scan.data(), kCount); });
  std::partial_sum(host.begin(), host.end(), expected.begin());
  expect("DeviceScan", scan.read() == expected);

  Buffer<int> keys(kCount);
  with_scratch([&](void* p, size_t& n) { return cub::DeviceRadixSort::SortKeys(p, n, x.data(), keys.data(), kCount); });
  std::partial_sort_copy(host.begin(), host.end(), expected.begin(), expected.end());
  expect("DeviceRadixSort", keys.read() == expected);

  for (auto* kernel : {block_reduce, tile_reduce<8>, tile_reduce<32>, tile_reduce<128>, coalesced_reduce}) {
    cudaMemset(sum.data(), 0, sizeof(int));
    kernel<<<(kCount + kThreads - 1) / kThreads, kThreads>>>(x.data(), sum.data());
    expect("a block, tile or coalesced reduction", sum.read()[0] == total);
  }

  thrust::device_vector<int> mapped(host.begin(), host.end());
  thrust::transform(mapped.begin(), mapped.end(), mapped.begin(), Affine{});
  std::vector<int> actual(kCount);
  thrust::copy(mapped.begin(), mapped.end(), actual.begin());
  std::transform(host.begin(), host.end(), expected.begin(), Affine{});
  expect("thrust::transform", actual == expected);

  Buffer<int> scratch(5 * 64), rotated(5 * 64);
  int* pointers[] = {scratch.data(), rotated.data()};
  void* arguments[] = {&pointers[0], &pointers[1]};
  cudaLaunchCooperativeKernel(rotate_across_blocks, 5, 64, arguments);
  expected.resize(5 * 64);
  for (int i = 0; i < 5 * 64; ++i) expected[i] = (i + 64) % (5 * 64);
  expect("grid.sync", rotated.read() == expected);
  return finish();
}
