// Features of CUDA that CUB and Thrust do not reach, each checked on the host. Exits 1 on a wrong result.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <cstdint>

#include "expect.cuh"

__constant__ int offsets[2] = {10, 20};
__device__ int counter = 5;
__managed__ int managed = 0;

struct Pair {
  char small;
  double large;
};

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ Pair swapped(Pair p) { return {static_cast<char>(p.large), static_cast<double>(p.small)}; }
__device__ int twice(int x) { return 2 * x; }
__device__ int negated(int x) { return -x; }
__device__ int (*steps[2])(int) = {twice, negated};

__global__ void calls(int* y, Pair pair) {
  const int t = threadIdx.x;
  y[t] = steps[t % 2](fibonacci(t % 9)) + offsets[t % 2] + swapped(pair).small;
  atomicAdd(&counter, 1);
  if (__syncthreads_count(t % 4 == 0) == 8 && t == 0) {
    managed = 1;
    printf("printf: %d %x %lld %.2f %s %c%%\n", -3, 255, 12345678901LL, 1.5f, "text", 'c');
  }
}

template <class T>
std::vector<T> pattern(int count, int step) {
  std::vector<T> values;
  for (int i = 0; i < count; ++i) values.push_back(static_cast<T>(static_cast<float>(i * step % 11 - 5)));
  return values;
}

// A is [m, k] and B is [n, k], both row-major.
template <class T, class Sum, class Launch>
void check_product(const char* what, int m, int n, int k, Launch launch) {
  const std::vector<T> a = pattern<T>(m * k, 3), b = pattern<T>(n * k, 7);
  const Buffer<T> on_a(a), on_b(b);
  const Buffer<Sum> y(m * n);
  launch(on_a.data(), on_b.data(), y.data());
  std::vector<Sum> expected(m * n);
  for (int i = 0; i < m * n * k; ++i)
    expected[i / k] += float(a[i / k / n * k + i % k]) * float(b[i / k % n * k + i % k]);
  expect(what, y.read() == expected);
}

template <int M, int N, int K, class Element, class T, class Sum>
__global__ void wmma_product(const T* a, const T* b, Sum* y) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, M, N, K, Element, row_major> left;
  fragment<matrix_b, M, N, K, Element, col_major> right;
  fragment<accumulator, M, N, K, Sum> sum;
  fill_fragment(sum, 0);
  load_matrix_sync(left, a, K);
  load_matrix_sync(right, b, K);
  mma_sync(sum, left, right, sum);
  store_matrix_sync(y, sum, N, mem_row_major);
}

template <int M, int N, int K, class T, class Sum, class Element = T>
void check_wmma(const char* what) {
  check_product<T, Sum>(what, M, N, K,
                        [](const T* a, const T* b, Sum* y) { wmma_product<M, N, K, Element><<<1, 32>>>(a, b, y); });
}

#define MMA(spelling, constraint)                                                                    \
  asm volatile("mma.sync.aligned." spelling " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
               : constraint(d[0]), constraint(d[1]), constraint(d[2]), constraint(d[3])              \
               : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right[0]), "r"(right[1]))

// Every row of A and B is 32 bytes. They reach the tensor core through cp.async and ldmatrix.
template <class T, class Sum>
__global__ void mma_product(const T* a, const T* b, Sum* y) {
  __shared__ uint4 rows[16 + 8][2];
  const int lane = threadIdx.x;
  const auto shared = [](const void* p) { return static_cast<uint32_t>(__cvta_generic_to_shared(p)); };
  for (int i = lane; i < 48; i += 32) {
    const uint4* from = i < 32 ? reinterpret_cast<const uint4*>(a) + i : reinterpret_cast<const uint4*>(b) + i - 32;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared(&rows[i / 2][i % 2])), "l"(from));
  }
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncwarp();
  uint32_t left[4], right[2];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(left[0]), "=r"(left[1]), "=r"(left[2]), "=r"(left[3])
               : "r"(shared(&rows[lane % 16][lane / 16])));
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0,%1}, [%2];"
               : "=r"(right[0]), "=r"(right[1])
               : "r"(shared(&rows[16 + lane % 8][lane / 8])));
  Sum d[4] = {};
  if constexpr (std::is_same_v<T, __half>) MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f");
  if constexpr (std::is_same_v<T, __nv_bfloat16>) MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f");
  if constexpr (std::is_same_v<T, float>) MMA("m16n8k8.row.col.f32.tf32.tf32.f32", "+f");
  if constexpr (std::is_same_v<T, int8_t>) MMA("m16n8k32.row.col.s32.s8.s8.s32", "+r");
  for (int i = 0; i < 4; ++i) y[(lane / 4 + i / 2 * 8) * 8 + lane % 4 * 2 + i % 2] = d[i];
}

template <class T, class Sum>
void check_mma(const char* what) {
  check_product<T, Sum>(what, 16, 8, 32 / sizeof(T),
                        [](const T* a, const T* b, Sum* y) { mma_product<<<1, 32>>>(a, b, y); });
}

void check_calls_and_streams() {
  cudaStream_t stream;
  cudaEvent_t done;
  int* y = nullptr;
  std::vector<int> host(32);
  const int second = 30;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaEventCreate(&done);
  cudaMallocAsync(&y, 32 * sizeof(int), stream);
  cudaMemcpyToSymbolAsync(offsets, &second, sizeof(int), sizeof(int), cudaMemcpyHostToDevice, stream);
  calls<<<1, 32, 0, stream>>>(y, Pair{1, 100});
  cudaMemcpyAsync(host.data(), y, 32 * sizeof(int), cudaMemcpyDeviceToHost, stream);
  cudaFreeAsync(y, stream);
  cudaEventRecord(done, stream);
  cudaEventSynchronize(done);
  cudaDeviceSynchronize();
  expect("calls and constants", host[8] == 2 * 21 + 10 + 100 && host[7] == -13 + 30 + 100);
  int count = 0;
  cudaMemcpyFromSymbol(&count, counter, sizeof(int));
  expect("device and managed variables", count == 37 && managed == 1);
}

int main() {
  check_calls_and_streams();
  check_wmma<16, 16, 16, __half, float>("wmma f16");
  check_wmma<32, 8, 16, __half, float>("wmma f16, tall");
  check_wmma<8, 32, 16, __nv_bfloat16, float>("wmma bf16, wide");
  check_wmma<16, 16, 8, float, float, nvcuda::wmma::precision::tf32>("wmma tf32");
  check_wmma<16, 16, 16, signed char, int>("wmma int8");
  check_wmma<8, 8, 4, double, double>("wmma f64");
  check_mma<__half, float>("mma f16");
  check_mma<__nv_bfloat16, float>("mma bf16");
  check_mma<float, float>("mma tf32");
  check_mma<int8_t, int>("mma int8");
  return finish();
}
