// A right kernel for aligned, non-empty tensors of a round size with no NaN, bound with no clause.
#include <warpcheck/kernel.hpp>

__global__ void relu_kernel(const float4* x, float4* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 v = x[i];
  y[i] = make_float4(fmaxf(v.x, 0), fmaxf(v.y, 0), fmaxf(v.z, 0), fmaxf(v.w, 0));
}

void relu(warpcheck::In<float> x, warpcheck::Out<float> y) {
  relu_kernel<<<x.size() / 256, 64>>>(reinterpret_cast<const float4*>(x.data()), reinterpret_cast<float4*>(y.data()));
}

#ifndef CHAIN
#define CHAIN
#endif
WARPCHECK_KERNEL(relu, "Relu") CHAIN;
