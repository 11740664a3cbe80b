// softmax.cu, mended: with the row's largest value subtracted first, no exponential can overflow.
#include <warpcheck/kernel.hpp>

__global__ void softmax_rows(float* y, const float* x, int64_t cols) {
  x += blockIdx.x * cols;
  y += blockIdx.x * cols;
  float peak = -INFINITY;
  for (int64_t i = threadIdx.x; i < cols; i += 32) peak = fmaxf(peak, x[i]);
  for (int offset = 16; offset > 0; offset /= 2) peak = fmaxf(peak, __shfl_xor_sync(~0u, peak, offset));
  float sum = 0;
  for (int64_t i = threadIdx.x; i < cols; i += 32) sum += expf(x[i] - peak);
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  for (int64_t i = threadIdx.x; i < cols; i += 32) y[i] = expf(x[i] - peak) / sum;
}

void softmax(warpcheck::In<float> x, warpcheck::Out<float> y) {
  if (y.size() != 0) softmax_rows<<<x.dim(0), 32>>>(y.data(), x.data(), x.dim(1));
}
WARPCHECK_KERNEL(softmax, "Softmax").shapes("(rows,cols)->(rows,cols)");
