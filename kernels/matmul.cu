// MatMul and Gemm through tiles in shared memory, and a half-precision MatMul on tensor cores.
#include <mma.h>

#include "launch.cuh"

constexpr int kTile = 16;

// A stack of matrices, each addressed by a stride for its rows and one for its columns.
template <class T>
struct Matrices {
  const T* data;
  int64_t row_stride, column_stride;
  Strides batch;
};

template <class T, class Finish>
__global__ void tiled_product(const __grid_constant__ Matrices<T> a, const __grid_constant__ Matrices<T> b,
                              int64_t batches, int64_t m, int64_t k, int64_t n, Finish finish) {
  __shared__ Wide<T> a_tile[kTile][kTile], b_tile[kTile][kTile];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int64_t down = (m + kTile - 1) / kTile, across = (n + kTile - 1) / kTile;
  for (int64_t tile = blockIdx.x; tile < batches * down * across; tile += gridDim.x) {
    const int64_t batch = tile / across / down, row = tile / across % down * kTile + ty,
                  column = tile % across * kTile + tx;
    const T* const a_row = a.data + a.batch(batch) + row * a.row_stride;
    const T* const b_column = b.data + b.batch(batch) + column * b.column_stride;
    const bool is_inside = row < m && column < n;
    Wide<T> sum = 0;
    for (int64_t base = 0; base < k; base += kTile) {
      a_tile[ty][tx] = row < m && base + tx < k ? Wide<T>(a_row[(base + tx) * a.column_stride]) : 0;
      b_tile[ty][tx] = column < n && base + ty < k ? Wide<T>(b_column[(base + ty) * b.row_stride]) : 0;
      __syncthreads();
      for (int i = 0; i < kTile && is_inside; ++i) sum += a_tile[ty][i] * b_tile[i][tx];
      __syncthreads();
    }
    if (is_inside) finish((batch * m + row) * n + column, sum);
  }
}

template <class T>
struct Store {
  T* y;
  __device__ void operator()(int64_t at, Wide<T> sum) const { y[at] = static_cast<T>(sum); }
};

template <class T>
void matmul(In<T> a, In<T> b, Out<T> y) {
  if (y.size() == 0) return;
  const int64_t k = a.dim(-1), m = a.rank() > 1 ? a.dim(-2) : 1, n = b.rank() > 1 ? b.dim(-1) : 1;
  const int64_t matrix_axes = (a.rank() > 1) + (b.rank() > 1);
  const Matrices<T> left{a.data(), k, 1, Strides::broadcast(a, y, 2, matrix_axes)},
      right{b.data(), n, 1, Strides::broadcast(b, y, 2, matrix_axes)};
  tiled_product<<<blocks_for(y.size()), dim3(kTile, kTile)>>>(left, right, y.size() / m / n, m, k, n,
                                                              Store<T>{y.data()});
}

struct ScaleAndAdd {
  const float* c;
  float* y;
  float alpha, beta;
  Strides at_c;
  __device__ void operator()(int64_t at, float sum) const {
    y[at] = alpha * sum + (beta == 0 ? 0 : beta * c[at_c(at)]);
  }
};

void gemm(In<float> a, In<float> b, In<float> c, Out<float> y, const Attributes& attributes) {
  const int64_t flip_a = attributes.get<int64_t>("transA"), flip_b = attributes.get<int64_t>("transB");
  const Matrices<float> left{a.data(), a.stride(flip_a), a.stride(1 - flip_a), {}},
      right{b.data(), b.stride(flip_b), b.stride(1 - flip_b), {}};
  const ScaleAndAdd finish{c.data(), y.data(), attributes.get<float>("alpha"), attributes.get<float>("beta"),
                           Strides::broadcast(c, y)};
  tiled_product<<<blocks_for(y.size()), dim3(kTile, kTile)>>>(left, right, 1, y.dim(0), a.dim(1 - flip_a), y.dim(1),
                                                              finish);
}

struct TensorCoreTile {
  const __half *a, *b;
  float* y;
  int64_t k, n;

  __device__ void operator()(int64_t tile, int /*lane*/) const {
    using namespace nvcuda::wmma;
    const int64_t top = tile / (n / kTile) * kTile, left = tile % (n / kTile) * kTile;
    fragment<accumulator, kTile, kTile, kTile, float> sum;
    fill_fragment(sum, 0.0f);
    for (int64_t base = 0; base < k; base += kTile) {
      fragment<matrix_a, kTile, kTile, kTile, __half, row_major> a_part;
      fragment<matrix_b, kTile, kTile, kTile, __half, row_major> b_part;
      load_matrix_sync(a_part, a + top * k + base, k);
      load_matrix_sync(b_part, b + base * n + left, n);
      mma_sync(sum, a_part, b_part, sum);
    }
    store_matrix_sync(y + top * n + left, sum, n, mem_row_major);
  }
};

void tensor_core_matmul(In<__half> a, In<__half> b, Out<float> y) {
  for_rows(y.size() / (kTile * kTile), TensorCoreTile{a.data(), b.data(), y.data(), a.dim(1), b.dim(1)});
}

WARPCHECK_KERNEL(matmul<float>, "MatMul").name("matmul_f32");
WARPCHECK_KERNEL(matmul<double>, "MatMul").name("matmul_f64");
WARPCHECK_KERNEL(matmul<int32_t>, "MatMul").name("matmul_i32");
WARPCHECK_KERNEL(gemm, "Gemm").name("gemm_f32");
WARPCHECK_KERNEL(tensor_core_matmul, "MatMul")
    .name("matmul_wmma_f16")
    .shapes("(m,k),(k,n)->(m,n)")
    .multiple_of("m", kTile)
    .multiple_of("k", kTile)
    .multiple_of("n", kTile)
    .aligned(32);
