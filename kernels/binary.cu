// Elementwise operators of several inputs, which broadcast against each other.
#include "map.cuh"

// A function of `a` and `b`, which are the elements in their arithmetic type.
#define BINARY_FUNCTION(Name, Result, expression)         \
  struct Name {                                           \
    template <class T>                                    \
    __device__ Result operator()(T left, T right) const { \
      const Wide<T> a = left, b = right;                  \
      return static_cast<Result>(expression);             \
    }                                                     \
  }

BINARY_FUNCTION(Add, T, a + b);
BINARY_FUNCTION(Sub, T, a - b);
BINARY_FUNCTION(Mul, T, a* b);
BINARY_FUNCTION(Div, T, a / b);
BINARY_FUNCTION(Fmod, T, fmod(a, b));
BINARY_FUNCTION(Pow, T, pow(a, b));
BINARY_FUNCTION(Min, T, a < b || isnan(a) ? a : b);
BINARY_FUNCTION(Max, T, a > b || isnan(a) ? a : b);
BINARY_FUNCTION(Equal, bool, a == b);
BINARY_FUNCTION(Less, bool, a < b);
BINARY_FUNCTION(Greater, bool, a > b);

struct IntegerDiv {
  __device__ int32_t operator()(int32_t a, int32_t b) const { return b == 0 ? 0 : b == -1 ? 0u - a : a / b; }
};

struct IntegerMod {
  bool as_in_c;
  __device__ int64_t operator()(int64_t a, int64_t b) const {
    const int64_t rest = b == 0 || b == -1 ? 0 : a % b;
    return !as_in_c && rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  }
};

void mod(In<int64_t> a, In<int64_t> b, Out<int64_t> y, const Attributes& attributes) {
  zip(a, b, y, IntegerMod{attributes.get<bool>("fmod")});
}

struct Shift {
  bool left;
  __device__ uint32_t operator()(uint32_t a, uint32_t count) const {
    return count >= 32 ? 0 : left ? a << count : a >> count;
  }
};

void bit_shift(In<uint32_t> x, In<uint32_t> count, Out<uint32_t> y, const Attributes& a) {
  zip(x, count, y, Shift{a.get<std::string>("direction") == "LEFT"});
}

struct Fill {
  float value;
  __device__ float operator()(float x, bool masked) const { return masked ? value : x; }
};

void masked_fill(In<float> x, In<bool> mask, Out<float> y, const Attributes& a) {
  zip(x, mask, y, Fill{a.get<float>("value")});
}

struct Select {
  const bool* condition;
  const float *a, *b;
  float* y;
  Strides at_condition, at_a, at_b;
  __device__ void operator()(int64_t i) const { y[i] = condition[at_condition(i)] ? a[at_a(i)] : b[at_b(i)]; }
};

void where(In<bool> condition, In<float> a, In<float> b, Out<float> y) {
  for_items(y.size(), Select{condition.data(), a.data(), b.data(), y.data(), Strides::broadcast(condition, y),
                             Strides::broadcast(a, y), Strides::broadcast(b, y)});
}

WARPCHECK_KERNEL(binary<Add, float>, "Add").name("add_f32");
WARPCHECK_KERNEL(binary<Add, __half>, "Add").name("add_f16");
WARPCHECK_KERNEL(binary<Add, int8_t>, "Add").name("add_i8");
WARPCHECK_KERNEL(binary<Sub, double>, "Sub").name("sub_f64");
WARPCHECK_KERNEL(binary<Mul, __nv_bfloat16>, "Mul").name("mul_bf16");
WARPCHECK_KERNEL(binary<Mul, int64_t>, "Mul").name("mul_i64");
WARPCHECK_KERNEL(binary<Div, float>, "Div").name("div_f32");
WARPCHECK_KERNEL(binary<IntegerDiv, int32_t>, "Div").name("div_i32");
WARPCHECK_KERNEL(mod, "Mod").name("mod_i64");
WARPCHECK_KERNEL(binary<Fmod, float>, "Mod").name("fmod_f32").attribute("fmod", 1);
WARPCHECK_KERNEL(binary<Pow, float>, "Pow").name("pow_f32");
WARPCHECK_KERNEL(bit_shift, "BitShift").name("bit_shift_u32");
WARPCHECK_KERNEL(binary<Min, float>, "Min").name("min_f32");
WARPCHECK_KERNEL(binary<Max, __half>, "Max").name("max_f16");
WARPCHECK_KERNEL(binary<Equal, int32_t, bool>, "Equal").name("equal_i32");
WARPCHECK_KERNEL(binary<Less, float, bool>, "Less").name("less_f32");
WARPCHECK_KERNEL(binary<Greater, double, bool>, "Greater").name("greater_f64");
WARPCHECK_KERNEL(masked_fill, "MaskedFill").name("masked_fill_f32");
WARPCHECK_KERNEL(where, "Where").name("where_f32");
