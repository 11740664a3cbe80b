// Online Softmax and LogSoftmax along any axis: one pass finds both the peak and the sum.
#include "launch.cuh"

template <class T, bool Log>
struct Softmax {
  using Real = Wide<T>;
  const T* x;
  T* y;
  Axis axis;

  // While the peak is still -Inf, subtracting it would make NaN of a masked element.
  __device__ static Real shift_for(Real peak) { return peak == -INFINITY ? 0 : peak; }

  __device__ void operator()(int64_t line, int lane) const {
    const int64_t start = axis.start(line);
    Real peak = -INFINITY, sum = 0;
    for (int64_t i = lane; i < axis.length; i += kWarp) {
      const Real value = x[start + i * axis.inner], raised = fmax(peak, value);
      sum = sum * exp(peak - shift_for(raised)) + exp(value - shift_for(raised));
      peak = raised;
    }
    const Real top = warp_max(peak);
    sum = warp_sum(sum * exp(peak - shift_for(top)));
    const Real divisor = Log ? log(sum) : sum;
    for (int64_t i = lane; i < axis.length; i += kWarp) {
      const Real shifted = Real(x[start + i * axis.inner]) - top;
      y[start + i * axis.inner] = static_cast<T>(Log ? shifted - divisor : exp(shifted) / divisor);
    }
  }
};

template <class T, bool Log>
void softmax(In<T> x, Out<T> y, const Attributes& a) {
  const Axis axis(x, a.get<int64_t>("axis"));
  if (y.size() != 0) for_rows(axis.lines, Softmax<T, Log>{x.data(), y.data(), axis});
}

WARPCHECK_KERNEL(softmax<float, false>, "Softmax").name("softmax_f32");
WARPCHECK_KERNEL(softmax<__half, false>, "Softmax").name("softmax_f16");
WARPCHECK_KERNEL(softmax<double, false>, "Softmax").name("softmax_f64");
WARPCHECK_KERNEL(softmax<float, true>, "LogSoftmax").name("log_softmax_f32");
