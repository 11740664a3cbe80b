// The README's example. It looks right and passes on ordinary inputs, but has a bug; softmax_mended.cu does not.
#include <warpcheck/kernel.hpp>

// One warp for each row.
__global__ void softmax_rows(float* y, const float* x, int64_t cols) {
  x += blockIdx.x * cols;
  y += blockIdx.x * cols;
  float sum = 0;
  for (int64_t i = threadIdx.x; i < cols; i += 32) sum += expf(x[i]);
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  for (int64_t i = threadIdx.x; i < cols; i += 32) y[i] = expf(x[i]) / sum;
}

void softmax(warpcheck::In<float> x, warpcheck::Out<float> y) {
  if (y.size() != 0) softmax_rows<<<x.dim(0), 32>>>(y.data(), x.data(), x.dim(1));
}
WARPCHECK_KERNEL(softmax, "Softmax").shapes("(rows,cols)->(rows,cols)").range(0, -80, 200);
