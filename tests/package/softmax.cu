#include "softmax.hpp"

__global__ void softmax_kernel(float* y, const float* x, int rows, int columns) {
  const int row = blockIdx.x * THREADS + threadIdx.x;
  if (row >= rows) return;
  x += row * columns;
  y += row * columns;
  float peak = -INFINITY, sum = 0;
  for (int i = 0; i < columns; ++i) peak = fmaxf(peak, x[i]);
  for (int i = 0; i < columns; ++i) sum += expf(x[i] - peak);
  for (int i = 0; i < columns; ++i) y[i] = expf(x[i] - peak) / sum;
}

void softmax_rows(float* y, const float* x, int rows, int columns) {
  softmax_kernel<<<rows / THREADS + 1, THREADS>>>(y, x, rows, columns);
}
