// Operators that ONNX does not have, each with another way to say what is right.
#include <warpcheck/reference.hpp>

#include "../launch.cuh"

using warpcheck::HostIn;
using warpcheck::HostOut;
using warpcheck::Interval;

// A fused IsInf + MaskedFill. The kernel reads floats as integers; the reference chains two built-in operators.

constexpr float kFill = 100;

__global__ void fill_infinities_kernel(const uint32_t* x, uint32_t* y, int64_t count) {
  for (int64_t i = first_item(); i < count; i += item_stride())
    y[i] = (x[i] & 0x7fffffff) == 0x7f800000 ? __float_as_uint(kFill) : x[i];
}

void fill_infinities(In<float> x, Out<float> y) {
  fill_infinities_kernel<<<blocks_for(y.size()), kThreads>>>(reinterpret_cast<const uint32_t*>(x.data()),
                                                             reinterpret_cast<uint32_t*>(y.data()), y.size());
}

void fill_infinities_reference(HostIn<float> x, HostOut<Interval> y) {
  const warpcheck::HostTensor<bool> mask(x.shape());
  warpcheck::builtin("IsInf", {x}, {mask});
  warpcheck::builtin("MaskedFill", {x, mask}, {y}, {{"value", kFill}});
}

WARPCHECK_KERNEL(fill_infinities, "FillInfinities").shapes("(...)->(...)").reference(fill_infinities_reference);

// Residual + RMSNorm, in place: the residual becomes x + residual, and x becomes its norm. Epsilon is generated.

struct AddAndNormalize {
  __half *x, *residual;
  const __half* weight;
  int64_t width;
  float epsilon;

  __device__ void operator()(int64_t row, int lane) const {
    float squares = 0;
    for (int64_t at = row * width + lane; at < (row + 1) * width; at += kWarp) {
      const float sum = residual[at] += x[at];
      squares += sum * sum;
    }
    const float factor = rsqrtf(warp_sum(squares) / width + epsilon);
    for (int64_t i = lane; i < width; i += kWarp)
      x[row * width + i] = __half(float(residual[row * width + i]) * factor) * weight[i];
  }
};

void residual_rms_norm(InOut<__half> x, InOut<__half> residual, In<__half> weight, const Attributes& a) {
  for_rows(x.dim(0), AddAndNormalize{x.data(), residual.data(), weight.data(), x.dim(1), a.get<float>("epsilon")});
}

void residual_rms_norm_reference(HostIn<__half> x, HostIn<__half> residual, HostIn<__half> weight,
                                 HostOut<Interval> normalized, HostOut<__half> sum, const Attributes& a) {
  warpcheck::builtin("Add", {x, residual}, {sum});
  warpcheck::builtin("RMSNormalization", {sum, weight}, {normalized}, {{"epsilon", a.get<float>("epsilon")}});
}

WARPCHECK_KERNEL(residual_rms_norm, "ResidualRMSNorm")
    .shapes("(n,d),(n,d),(d)->(n,d),(n,d)")
    .attribute_range("epsilon", 1e-6, 1e-3)
    .reference(residual_rms_norm_reference);

// SwiGLU. The reference is the formula over intervals.

__global__ void swiglu_kernel(const __half* x, __half* y, int64_t count, int64_t width) {
  for (int64_t i = first_item(); i < count; i += item_stride()) {
    const __half* const row = x + i / width * 2 * width;
    const float gate = row[i % width];
    y[i] = __half(gate / (1 + expf(-gate))) * row[width + i % width];
  }
}

void swiglu(In<__half> x, Out<__half> y) {
  swiglu_kernel<<<blocks_for(y.size()), kThreads>>>(x.data(), y.data(), y.size(), y.dim(1));
}

void swiglu_reference(HostIn<__half> x, HostOut<Interval> y) {
  for (int64_t r = 0; r < y.dim(0); ++r) {
    for (int64_t c = 0; c < y.dim(1); ++c) {
      const Interval gate = x(r, c), up = x(r, y.dim(1) + c);
      y(r, c) = warpcheck::may_round<__half>(gate / (1 + exp(-gate))) * up;
    }
  }
}

WARPCHECK_KERNEL(swiglu, "SwiGLU").shapes("(n,2*d)->(n,d)").reference(swiglu_reference);

// A block quantiser. Many outputs are right, so a check says whether these are: each value comes back within half a
// step.

struct QuantizeBlock {
  const float* x;
  int8_t* codes;
  float* scales;

  __device__ void operator()(int64_t block, int lane) const {
    const float value = x[block * kWarp + lane];
    const float scale = fmaxf(warp_max(fabsf(value)) / 127, 1e-30f);
    codes[block * kWarp + lane] = static_cast<int8_t>(rintf(value / scale));
    if (lane == 0) scales[block] = scale;
  }
};

void quantize_blocks(In<float> x, Out<int8_t> codes, Out<float> scales) {
  for_rows(scales.size(), QuantizeBlock{x.data(), codes.data(), scales.data()});
}

std::string check_round_trip(HostIn<float> x, HostIn<int8_t> codes, HostIn<float> scales) {
  for (int64_t block = 0; block < scales.size(); ++block) {
    const double scale = scales[block];
    double largest = 0;
    for (int64_t i = block * kWarp; i < (block + 1) * kWarp; ++i) {
      if (!(std::abs(codes[i] * scale - x[i]) <= 0.5001 * scale))
        return "element " + std::to_string(i) + " does not come back";
      largest = std::max<double>(largest, std::abs(x[i]));
    }
    if (scale > std::max(largest / 126, 2e-30)) return "the step of block " + std::to_string(block) + " is too coarse";
  }
  return "";
}

WARPCHECK_KERNEL(quantize_blocks, "BlockQuantize").shapes("(n,c)->(n,c),(n,c/32)").finite().check(check_round_trip);
