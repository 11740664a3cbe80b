// Reductions over any axes, with one warp for each output element.
#include <algorithm>

#include "launch.cuh"

// Each reducer has a starting value, a way to take in an element, a way to join two lanes' values, and a last step.
template <class T>
struct Sum {
  using Value = Wide<T>;
  __device__ static Value start() { return 0; }
  __device__ static Value take(T x) { return x; }
  __device__ static Value join(Value a, Value b) { return a + b; }
  __device__ static Value finish(Value total, int64_t) { return total; }
};

template <class T>
struct Mean : Sum<T> {
  __device__ static Wide<T> finish(Wide<T> total, int64_t count) { return total / count; }
};

struct Norm : Sum<float> {
  __device__ static float take(float x) { return x * x; }
  __device__ static float finish(float total, int64_t) { return sqrtf(total); }
};

struct Product : Sum<float> {
  __device__ static float start() { return 1; }
  __device__ static float join(float a, float b) { return a * b; }
};

struct Max : Sum<float> {
  __device__ static float start() { return -INFINITY; }
  __device__ static float join(float a, float b) { return a > b || isnan(a) ? a : b; }
};

struct Min : Sum<float> {
  __device__ static float start() { return INFINITY; }
  __device__ static float join(float a, float b) { return a < b || isnan(a) ? a : b; }
};

template <class T>
struct Rows {
  Rows(In<T> input, Out<T> output, const Attributes& a) : x(input.data()), y(output.data()) {
    const auto axes = a.get<std::vector<int64_t>>("axes");
    const bool all = axes.empty() && !a.get<bool>("noop_with_empty_axes");
    for (int64_t axis = 0; axis < input.rank(); ++axis) {
      const bool reduced =
          all ||
          std::count(axes.begin(), axes.end(), axis) + std::count(axes.begin(), axes.end(), axis - input.rank()) != 0;
      (reduced ? within : between).add(input.dim(axis), input.stride(axis));
      if (reduced) length *= input.dim(axis);
    }
  }

  template <class Reducer, class Take>
  __device__ typename Reducer::Value fold(int64_t row, int lane, Take take) const {
    const T* const first = x + between(row);
    typename Reducer::Value value = Reducer::start();
    for (int64_t i = lane; i < length; i += kWarp) value = Reducer::join(value, take(first[within(i)]));
    for (int offset = kWarp / 2; offset > 0; offset /= 2)
      value = Reducer::join(value, __shfl_xor_sync(kAllLanes, value, offset));
    return value;
  }

  const T* x;
  T* y;
  Strides between, within;
  int64_t length = 1;
};

template <class Reducer, class T>
struct Reduce : Rows<T> {
  __device__ void operator()(int64_t row, int lane) const {
    const auto total = this->template fold<Reducer>(row, lane, Reducer::take);
    if (lane == 0) this->y[row] = static_cast<T>(Reducer::finish(total, this->length));
  }
};

struct LogSumExp : Rows<float> {
  __device__ void operator()(int64_t row, int lane) const {
    const float peak = fold<Max>(row, lane, Max::take);
    const float shift = isfinite(peak) ? peak : 0;
    const float total = fold<Sum<float>>(row, lane, [=](float x) { return expf(x - shift); });
    if (lane == 0) y[row] = shift + logf(total);
  }
};

template <class Reducer, class T = float>
void reduce(In<T> x, Out<T> y, const Attributes& a) {
  for_rows(y.size(), Reduce<Reducer, T>{{x, y, a}});
}

void log_sum_exp(In<float> x, Out<float> y, const Attributes& a) { for_rows(y.size(), LogSumExp{{x, y, a}}); }

WARPCHECK_KERNEL(reduce<Sum<float>>, "ReduceSum").name("sum_f32").deterministic();
WARPCHECK_KERNEL(reduce<Sum<double>, double>, "ReduceSum").name("sum_f64");
WARPCHECK_KERNEL(reduce<Sum<int32_t>, int32_t>, "ReduceSum").name("sum_i32");
WARPCHECK_KERNEL(reduce<Mean<__half>, __half>, "ReduceMean").name("mean_f16");
WARPCHECK_KERNEL(reduce<Norm>, "ReduceL2").name("l2_f32");
WARPCHECK_KERNEL(reduce<Product>, "ReduceProd").name("prod_f32");
WARPCHECK_KERNEL(reduce<Max>, "ReduceMax").name("max_f32");
WARPCHECK_KERNEL(reduce<Min>, "ReduceMin").name("min_f32");
WARPCHECK_KERNEL(log_sum_exp, "ReduceLogSumExp").name("log_sum_exp_f32");
