// Applies a function to every element: with 16-byte loads where the pointers allow, and with broadcasting.
#pragma once

#include "launch.cuh"

template <class T, int N>
struct alignas(sizeof(T) * N) Pack {
  T element[N];
};

template <class X, class Y, class Function>
__global__ void map_kernel(const X* x, Y* y, int64_t count, Function function) {
  constexpr int kWidth = 16 / (sizeof(X) > sizeof(Y) ? sizeof(X) : sizeof(Y));
  using From = Pack<X, kWidth>;
  using To = Pack<Y, kWidth>;
  const bool aligned =
      reinterpret_cast<uintptr_t>(x) % sizeof(From) == 0 && reinterpret_cast<uintptr_t>(y) % sizeof(To) == 0;
  const int64_t packs = aligned ? count / kWidth : 0;
  for (int64_t i = first_item(); i < packs; i += item_stride()) {
    const From from = reinterpret_cast<const From*>(x)[i];
    To to;
    for (int k = 0; k < kWidth; ++k) to.element[k] = function(from.element[k]);
    reinterpret_cast<To*>(y)[i] = to;
  }
  for (int64_t i = packs * kWidth + first_item(); i < count; i += item_stride()) y[i] = function(x[i]);
}

template <class X, class Y, class Function>
void map(In<X> x, Out<Y> y, Function function) {
  map_kernel<<<blocks_for(x.size()), kThreads>>>(x.data(), y.data(), x.size(), function);
}

template <class Function, class X, class Y = X>
void unary(In<X> x, Out<Y> y) {
  map(x, y, Function{});
}

template <class A, class B, class Y, class Function>
__global__ void zip_kernel(const A* a, const B* b, Y* y, int64_t count, const __grid_constant__ Strides at_a,
                           const __grid_constant__ Strides at_b, Function function) {
  for (int64_t i = first_item(); i < count; i += item_stride()) y[i] = function(a[at_a(i)], b[at_b(i)]);
}

template <class A, class B, class Y, class Function>
void zip(In<A> a, In<B> b, Out<Y> y, Function function) {
  if (y.size() == 0) return;
  zip_kernel<<<blocks_for(y.size()), kThreads>>>(a.data(), b.data(), y.data(), y.size(), Strides::broadcast(a, y),
                                                 Strides::broadcast(b, y), function);
}

template <class Function, class A, class Y = A, class B = A>
void binary(In<A> a, In<B> b, Out<Y> y) {
  zip(a, b, y, Function{});
}
