// LayerNormalization by Welford's method, RMSNormalization, and LayerNormalization's two gradients.
#include "launch.cuh"

struct Welford {
  float count = 0, mean = 0, squares = 0;

  __device__ void join(const Welford& other) {
    if (other.count == 0) return;
    const float total = count + other.count, delta = other.mean - mean, share = other.count / total;
    mean += delta * share;
    squares += other.squares + delta * delta * count * share;
    count = total;
  }

  __device__ Welford from_lane(int lane) const {
    return {__shfl_sync(kAllLanes, count, lane), __shfl_sync(kAllLanes, mean, lane),
            __shfl_sync(kAllLanes, squares, lane)};
  }
};

template <class T>
struct LayerNorm {
  const T *x, *scale, *bias;
  T* y;
  float *mean, *inverse;
  int64_t width;
  float epsilon;

  __device__ void operator()(int64_t row, int lane) const {
    Welford moments;
    for (int64_t i = lane; i < width; i += kWarp) moments.join({1, x[row * width + i], 0});
    for (int offset = kWarp / 2; offset > 0; offset /= 2) moments.join(moments.from_lane(lane ^ offset));
    moments = moments.from_lane(0);
    const float factor = rsqrtf(moments.squares / width + epsilon);
    if (lane == 0) mean[row] = moments.mean, inverse[row] = factor;
    for (int64_t i = lane; i < width; i += kWarp) {
      y[row * width + i] = (float(x[row * width + i]) - moments.mean) * factor * float(scale[i]) + float(bias[i]);
    }
  }
};

template <class T>
void layer_norm(In<T> x, In<T> scale, In<T> bias, Out<T> y, Out<float> mean, Out<float> inverse, const Attributes& a) {
  for_rows(mean.size(), LayerNorm<T>{x.data(), scale.data(), bias.data(), y.data(), mean.data(), inverse.data(),
                                     scale.size(), a.get<float>("epsilon")});
}

template <class T>
struct RmsNorm {
  const T *x, *scale;
  T* y;
  int64_t width;
  float epsilon;

  __device__ void operator()(int64_t row, int lane) const {
    float squares = 0;
    for (int64_t i = lane; i < width; i += kWarp) squares += float(x[row * width + i]) * float(x[row * width + i]);
    const float factor = rsqrtf(warp_sum(squares) / width + epsilon);
    // As in Llama, the normalised value is rounded to T before it is scaled.
    for (int64_t i = lane; i < width; i += kWarp) y[row * width + i] = T(float(x[row * width + i]) * factor) * scale[i];
  }
};

template <class T>
void rms_norm(In<T> x, In<T> scale, Out<T> y, const Attributes& a) {
  if (y.size() != 0)
    for_rows(y.size() / scale.size(),
             RmsNorm<T>{x.data(), scale.data(), y.data(), scale.size(), a.get<float>("epsilon")});
}

// The invertible form is given Y and the bias where the other is given X and the mean.
template <bool Invertible>
struct Gradient {
  const float *dy, *saved, *scale, *centre, *inverse;
  float *dx, *dscale, *dbias;
  int64_t rows, width;

  __device__ float normalized(int64_t row, int64_t i) const {
    const float value = saved[row * width + i];
    return Invertible ? (value - centre[i]) / scale[i] : (value - centre[row]) * inverse[row];
  }

  __device__ void operator()(int64_t row, int lane) const {
    float plain = 0, weighted = 0;
    for (int64_t i = lane; i < width; i += kWarp) {
      const float g = dy[row * width + i] * scale[i];
      plain += g;
      weighted += g * normalized(row, i);
    }
    plain = warp_sum(plain) / width;
    weighted = warp_sum(weighted) / width;
    for (int64_t i = lane; i < width; i += kWarp) {
      dx[row * width + i] = (dy[row * width + i] * scale[i] - plain - normalized(row, i) * weighted) * inverse[row];
    }
  }

  __device__ void operator()(int64_t column) const {
    float scale_sum = 0, bias_sum = 0;
    for (int64_t row = 0; row < rows; ++row) {
      scale_sum += dy[row * width + column] * normalized(row, column);
      bias_sum += dy[row * width + column];
    }
    dscale[column] = scale_sum;
    dbias[column] = bias_sum;
  }
};

template <bool Invertible>
void layer_norm_grad(In<float> dy, In<float> saved, In<float> scale, In<float> centre, In<float> inverse, Out<float> dx,
                     Out<float> dscale, Out<float> dbias) {
  const Gradient<Invertible> gradient{dy.data(), saved.data(),  scale.data(), centre.data(),  inverse.data(),
                                      dx.data(), dscale.data(), dbias.data(), inverse.size(), scale.size()};
  for_rows(gradient.rows, gradient);
  for_items(gradient.width, gradient);
}

constexpr const char* kLayerNormShapes = "(...,c),(c),(c)->(...,c),(...,1),(...,1)";

WARPCHECK_KERNEL(layer_norm<float>, "LayerNormalization")
    .name("layer_norm_f32")
    .shapes(kLayerNormShapes)
    .attribute("axis", -1);
WARPCHECK_KERNEL(layer_norm<__half>, "LayerNormalization")
    .name("layer_norm_f16")
    .shapes(kLayerNormShapes)
    .attribute("axis", -1);
WARPCHECK_KERNEL(rms_norm<float>, "RMSNormalization")
    .name("rms_norm_f32")
    .shapes("(...,c),(c)->(...,c)")
    .attribute("axis", -1);
WARPCHECK_KERNEL(rms_norm<__nv_bfloat16>, "RMSNormalization")
    .name("rms_norm_bf16")
    .shapes("(...,c),(c)->(...,c)")
    .attribute("axis", -1);
WARPCHECK_KERNEL(layer_norm_grad<false>, "LayerNormGrad").name("layer_norm_grad_f32").role("backward");
WARPCHECK_KERNEL(layer_norm_grad<true>, "InvertibleLayerNormGrad")
    .name("invertible_layer_norm_grad_f32")
    .role("backward");
