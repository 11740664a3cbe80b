// Small numeric faults that a fixed tolerance would pass. Where a clause admits to one, the same kernel must pass.
#include "../../kernels/launch.cuh"

enum class Fault { Zeros, Scaled, DropsOne, Tf32, HalfSum, NaiveVariance };

template <Fault F>
struct RowKernel {
  const float *x, *other;
  float* y;
  int64_t width;

  __device__ static float cut(float value) { return __uint_as_float(__float_as_uint(value) & ~0x1fffu); }

  __device__ void operator()(int64_t row, int lane) const {
    const float* const in = x + row * width;
    float sum = 0, squares = 0;
    for (int64_t i = lane; i < width; i += kWarp) {
      if (F == Fault::DropsOne && i == 77777) continue;
      sum += F == Fault::Tf32 ? cut(in[i]) * cut(other[i]) : in[i];
      if (F == Fault::HalfSum) sum = __half(sum);
      squares += in[i] * in[i];
    }
    sum = warp_sum(sum);
    const float mean = sum / width, variance = fmaxf(warp_sum(squares) / width - mean * mean, 0);
    if (F == Fault::Zeros || F == Fault::NaiveVariance) {
      for (int64_t i = lane; i < width; i += kWarp)
        y[row * width + i] = F == Fault::Zeros ? 0 : (in[i] - mean) * rsqrtf(variance + 1e-5f);
    } else if (lane == 0) {
      y[row] = F == Fault::Scaled ? sum * 1.0001f : sum;
    }
  }
};

template <Fault F>
void rows(In<float> x, Out<float> y) {
  for_rows(x.dim(0), RowKernel<F>{x.data(), nullptr, y.data(), x.dim(1)});
}

void tf32(In<float> a, In<float> b, Out<float> y) {
  for_rows(a.dim(0), RowKernel<Fault::Tf32>{a.data(), b.data(), y.data(), a.dim(1)});
}

template <bool Fast>
struct Exponential {
  const float* x;
  float* y;
  __device__ void operator()(int64_t i) const { y[i] = Fast ? __expf(x[i]) : expf(x[i]) * 1.0001f; }
};

template <bool Fast>
void exponential(In<float> x, Out<float> y) {
  for_items(y.size(), Exponential<Fast>{x.data(), y.data()});
}

#define ROW_SUM(fault, shape) WARPCHECK_KERNEL(rows<fault>, "ReduceSum").shapes(shape "->(r,1)").attribute("axes", {1})

WARPCHECK_KERNEL(rows<Fault::Zeros>, "Softmax").shapes("(1,65536)->(1,65536)").typical();
ROW_SUM(Fault::Scaled, "(r,c)").typical();
ROW_SUM(Fault::DropsOne, "(r,100000)").typical();
ROW_SUM(Fault::HalfSum, "(r,c)").typical();
WARPCHECK_KERNEL(tf32, "MatMul").shapes("(m,k),(k,1)->(m,1)").typical();
WARPCHECK_KERNEL(rows<Fault::NaiveVariance>, "LayerNormalization").shapes("(r,c)->(r,c)").range(0, -1e6, 1e6);
WARPCHECK_KERNEL(exponential<false>, "Exp").typical();
WARPCHECK_KERNEL(exponential<true>, "Exp").typical();

ROW_SUM(Fault::HalfSum, "(r,c)").name("admits_half").accumulator<__half>();
WARPCHECK_KERNEL(tf32, "MatMul").name("admits_tf32").shapes("(m,k),(k,1)->(m,1)").tf32();
WARPCHECK_KERNEL(exponential<false>, "Exp").name("admits_error").typical().relative(2e-4);
WARPCHECK_KERNEL(exponential<true>, "Exp").name("admits_fast_math").fast_math();
