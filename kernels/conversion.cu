// Cast, the linear quantisers, Transpose and Gather.
#include <cuda_fp8.h>

#include "map.cuh"

template <class To>
struct Convert {
  template <class From>
  __device__ To operator()(From x) const {
    return static_cast<To>(x);
  }
};

// Finds the scale of an element: there is one in all, one for each index of an axis, or one for each block along it.
struct ScaleIndex {
  template <class X>
  ScaleIndex(In<X> x, In<float> scale, const Attributes& a) : block(a.get<int64_t>("block_size")) {
    if (block == 0 && scale.size() == 1) return;
    length = x.dim(a.get<int64_t>("axis"));
    inner = x.stride(a.get<int64_t>("axis"));
  }

  __device__ int64_t operator()(int64_t i) const {
    const int64_t along = i / inner % length;
    if (block == 0) return along;
    return (i / inner / length * ((length + block - 1) / block) + along / block) * inner + i % inner;
  }

  int64_t block, length = 1, inner = 1;
};

__global__ void quantize_kernel(const float* x, const float* scale, const int8_t* zero, int8_t* y, int64_t count,
                                ScaleIndex index) {
  for (int64_t i = first_item(); i < count; i += item_stride()) {
    const int64_t at = index(i);
    y[i] = static_cast<int8_t>(fminf(fmaxf(rintf(x[i] / scale[at]) + zero[at], -128.0f), 127.0f));
  }
}

void quantize(In<float> x, In<float> scale, In<int8_t> zero, Out<int8_t> y, const Attributes& a) {
  quantize_kernel<<<blocks_for(y.size()), kThreads>>>(x.data(), scale.data(), zero.data(), y.data(), y.size(),
                                                      ScaleIndex(x, scale, a));
}

__global__ void dequantize_kernel(const uint8_t* x, const float* scale, const uint8_t* zero, float* y, int64_t count,
                                  ScaleIndex index) {
  for (int64_t i = first_item(); i < count; i += item_stride()) y[i] = (x[i] - zero[index(i)]) * scale[index(i)];
}

void dequantize(In<uint8_t> x, In<float> scale, In<uint8_t> zero, Out<float> y, const Attributes& a) {
  dequantize_kernel<<<blocks_for(y.size()), kThreads>>>(x.data(), scale.data(), zero.data(), y.data(), y.size(),
                                                        ScaleIndex(x, scale, a));
}

__global__ void permute_kernel(const __half* x, __half* y, int64_t count, const __grid_constant__ Strides source) {
  for (int64_t i = first_item(); i < count; i += item_stride()) y[i] = x[source(i)];
}

void permute(In<__half> x, Out<__half> y, const Attributes& a) {
  Strides source;
  for (const int64_t axis : a.get<std::vector<int64_t>>("perm")) source.add(x.dim(axis), x.stride(axis));
  permute_kernel<<<blocks_for(y.size()), kThreads>>>(x.data(), y.data(), y.size(), source);
}

// Through shared memory, so that both the reads and the writes are coalesced.
__global__ void transpose_kernel(const float* x, float* y, int64_t rows, int64_t columns) {
  __shared__ float tile[kWarp][kWarp + 1];
  const int64_t across = (columns + kWarp - 1) / kWarp, tiles = across * ((rows + kWarp - 1) / kWarp);
  for (int64_t t = blockIdx.x; t < tiles; t += gridDim.x) {
    const int64_t top = t / across * kWarp, left = t % across * kWarp;
    for (int i = threadIdx.y; i < kWarp && top + i < rows; i += blockDim.y) {
      if (left + threadIdx.x < columns) tile[i][threadIdx.x] = x[(top + i) * columns + left + threadIdx.x];
    }
    __syncthreads();
    for (int i = threadIdx.y; i < kWarp && left + i < columns; i += blockDim.y) {
      if (top + threadIdx.x < rows) y[(left + i) * rows + top + threadIdx.x] = tile[threadIdx.x][i];
    }
    __syncthreads();
  }
}

void transpose(In<float> x, Out<float> y) {
  transpose_kernel<<<blocks_for(y.size()), dim3(kWarp, 4)>>>(x.data(), y.data(), x.dim(0), x.dim(1));
}

__global__ void gather_kernel(const float* x, const int64_t* indices, float* y, int64_t count, int64_t index_count,
                              Axis axis) {
  for (int64_t i = first_item(); i < count; i += item_stride()) {
    const int64_t slice = i / axis.inner, index = indices[slice % index_count];
    y[i] = x[(slice / index_count * axis.length + (index < 0 ? index + axis.length : index)) * axis.inner +
             i % axis.inner];
  }
}

void gather(In<float> x, In<int64_t> indices, Out<float> y, const Attributes& a) {
  gather_kernel<<<blocks_for(y.size()), kThreads>>>(x.data(), indices.data(), y.data(), y.size(), indices.size(),
                                                    Axis(x, a.get<int64_t>("axis")));
}

WARPCHECK_KERNEL(unary<Convert<__half>, double, __half>, "Cast").name("cast_f64_to_f16");
WARPCHECK_KERNEL(unary<Convert<__nv_bfloat16>, float, __nv_bfloat16>, "Cast").name("cast_f32_to_bf16");
WARPCHECK_KERNEL(unary<Convert<__nv_fp8_e4m3>, float, __nv_fp8_e4m3>, "Cast").name("cast_f32_to_e4m3");
WARPCHECK_KERNEL(unary<Convert<float>, __nv_fp8_e5m2, float>, "Cast").name("cast_e5m2_to_f32");
WARPCHECK_KERNEL(unary<Convert<int32_t>, float, int32_t>, "Cast").name("cast_f32_to_i32");
WARPCHECK_KERNEL(unary<Convert<float>, int64_t, float>, "Cast").name("cast_i64_to_f32");
WARPCHECK_KERNEL(quantize, "QuantizeLinear").name("quantize_i8");
WARPCHECK_KERNEL(dequantize, "DequantizeLinear").name("dequantize_u8");
WARPCHECK_KERNEL(permute, "Transpose").name("permute_f16");
WARPCHECK_KERNEL(transpose, "Transpose").name("transpose_f32").shapes("(m,n)->(n,m)");
WARPCHECK_KERNEL(gather, "Gather").name("gather_f32");
