// Elementwise operators of one input.
#include "map.cuh"

// A function of `x`, which is the element in its arithmetic type, and of `alpha`.
#define FLOAT_FUNCTION(Name, expression)       \
  struct Name {                                \
    float alpha = 1;                           \
    template <class T>                         \
    __device__ T operator()(T element) const { \
      const Wide<T> x = element;               \
      return static_cast<T>(expression);       \
    }                                          \
  }

FLOAT_FUNCTION(Abs, fabs(x));
FLOAT_FUNCTION(Sign, x > 0 ? 1 : x < 0 ? -1 : x);
FLOAT_FUNCTION(Relu, x < 0 ? 0 : x);
FLOAT_FUNCTION(LeakyRelu, x < 0 ? alpha * x : x);
FLOAT_FUNCTION(Round, rint(x));
FLOAT_FUNCTION(Floor, floor(x));
FLOAT_FUNCTION(Ceil, ceil(x));
FLOAT_FUNCTION(Sqrt, sqrt(x));
FLOAT_FUNCTION(Reciprocal, 1 / x);
FLOAT_FUNCTION(Exp, exp(x));
FLOAT_FUNCTION(Log, log(x));
FLOAT_FUNCTION(Sin, sin(x));
FLOAT_FUNCTION(Cos, cos(x));
FLOAT_FUNCTION(Erf, erf(x));
FLOAT_FUNCTION(Tanh, tanh(x));
FLOAT_FUNCTION(Sigmoid, 1 / (1 + exp(-x)));
FLOAT_FUNCTION(Softplus, (x < 0 ? 0 : x) + log1p(exp(-fabs(x))));
FLOAT_FUNCTION(Elu, x < 0 ? alpha * expm1(x) : x);
FLOAT_FUNCTION(Swish, x / (1 + exp(-alpha * x)));
FLOAT_FUNCTION(Gelu, x / 2 * (1 + erf(x * Wide<T>(0.70710678118654752))));
FLOAT_FUNCTION(GeluTanh, x / 2 * (1 + tanh(Wide<T>(0.79788456080286536) * (x + Wide<T>(0.044715) * x * x * x))));

struct IntegerAbs {
  __device__ int32_t operator()(int32_t x) const { return x < 0 ? 0u - x : x; }
};

struct IsNaN {
  __device__ bool operator()(float x) const { return isnan(x); }
};

struct IsInf {
  bool negative, positive;
  __device__ bool operator()(float x) const { return isinf(x) && (x < 0 ? negative : positive); }
};

template <class T>
void is_inf(In<T> x, Out<bool> y, const Attributes& a) {
  map(x, y, IsInf{a.get<bool>("detect_negative"), a.get<bool>("detect_positive")});
}

template <class Function, class T>
void with_alpha(In<T> x, Out<T> y, const Attributes& a) {
  map(x, y, Function{a.get<float>("alpha")});
}

struct Clip {
  const float *lo, *hi;
  __device__ float operator()(float x) const {
    return isnan(x) || isnan(*lo) || isnan(*hi) ? NAN : fminf(fmaxf(x, *lo), *hi);
  }
};

void clip(In<float> x, In<float> lo, In<float> hi, Out<float> y) { map(x, y, Clip{lo.data(), hi.data()}); }

WARPCHECK_KERNEL(unary<Abs, float>, "Abs").name("abs_f32");
WARPCHECK_KERNEL(unary<IntegerAbs, int32_t>, "Abs").name("abs_i32");
WARPCHECK_KERNEL(unary<Sign, float>, "Sign").name("sign_f32");
WARPCHECK_KERNEL(unary<Relu, __half>, "Relu").name("relu_f16");
WARPCHECK_KERNEL(with_alpha<LeakyRelu, float>, "LeakyRelu").name("leaky_relu_f32");
WARPCHECK_KERNEL(clip, "Clip").name("clip_f32");
WARPCHECK_KERNEL(unary<Round, float>, "Round").name("round_f32");
WARPCHECK_KERNEL(unary<Floor, double>, "Floor").name("floor_f64");
WARPCHECK_KERNEL(unary<Ceil, __nv_bfloat16>, "Ceil").name("ceil_bf16");
WARPCHECK_KERNEL(unary<Sqrt, float>, "Sqrt").name("sqrt_f32");
WARPCHECK_KERNEL(unary<Reciprocal, float>, "Reciprocal").name("reciprocal_f32");
WARPCHECK_KERNEL(unary<Exp, float>, "Exp").name("exp_f32");
WARPCHECK_KERNEL(unary<Exp, double>, "Exp").name("exp_f64");
WARPCHECK_KERNEL(unary<Log, float>, "Log").name("log_f32");
WARPCHECK_KERNEL(unary<Log, double>, "Log").name("log_f64");
WARPCHECK_KERNEL(unary<Sin, float>, "Sin").name("sin_f32");
WARPCHECK_KERNEL(unary<Cos, double>, "Cos").name("cos_f64");
WARPCHECK_KERNEL(unary<Erf, float>, "Erf").name("erf_f32");
WARPCHECK_KERNEL(unary<Tanh, float>, "Tanh").name("tanh_f32");
WARPCHECK_KERNEL(unary<Sigmoid, float>, "Sigmoid").name("sigmoid_f32");
WARPCHECK_KERNEL(unary<Sigmoid, __half>, "Sigmoid").name("sigmoid_f16");
WARPCHECK_KERNEL(unary<Softplus, float>, "Softplus").name("softplus_f32");
WARPCHECK_KERNEL(with_alpha<Elu, float>, "Elu").name("elu_f32");
WARPCHECK_KERNEL(with_alpha<Swish, float>, "Swish").name("swish_f32");
WARPCHECK_KERNEL(unary<Gelu, float>, "Gelu").name("gelu_f32");
WARPCHECK_KERNEL(unary<Gelu, double>, "Gelu").name("gelu_f64");
WARPCHECK_KERNEL(unary<GeluTanh, float>, "Gelu").name("gelu_tanh_f32").attribute("approximate", "tanh");
WARPCHECK_KERNEL(is_inf<float>, "IsInf").name("is_inf_f32");
WARPCHECK_KERNEL(unary<IsNaN, __half, bool>, "IsNaN").name("is_nan_f16");
