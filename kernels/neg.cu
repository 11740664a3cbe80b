// Neg for every signed type. It flips the sign of a zero, keeps subnormals, and wraps the least integer.
#include "map.cuh"

struct Negate {
  template <class T>
  __device__ T operator()(T x) const {
    return static_cast<T>(-static_cast<Wide<T>>(x));
  }
};

WARPCHECK_KERNEL(unary<Negate, float>, "Neg").name("neg_f32");
WARPCHECK_KERNEL(unary<Negate, double>, "Neg").name("neg_f64");
WARPCHECK_KERNEL(unary<Negate, __half>, "Neg").name("neg_f16");
WARPCHECK_KERNEL(unary<Negate, __nv_bfloat16>, "Neg").name("neg_bf16");
WARPCHECK_KERNEL(unary<Negate, int8_t>, "Neg").name("neg_i8");
WARPCHECK_KERNEL(unary<Negate, int16_t>, "Neg").name("neg_i16");
WARPCHECK_KERNEL(unary<Negate, int32_t>, "Neg").name("neg_i32");
WARPCHECK_KERNEL(unary<Negate, int64_t>, "Neg").name("neg_i64");
