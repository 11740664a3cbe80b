add_library(
  warpcheck_reference STATIC
  arithmetic.cpp batch.cpp bound.cpp comparator.cpp error_mapping.cpp functions.cpp kernel.cpp kernel_binding.cpp
  nan_bits.cpp operator.cpp registry.cpp summation.cpp
  operators/attention.cpp operators/attention_shapes.cpp operators/conversion.cpp operators/elementwise.cpp
  operators/exact_elementwise.cpp operators/math_elementwise.cpp operators/matrix_product.cpp operators/movement.cpp
  operators/norm.cpp operators/norm_gradient.cpp operators/reduction.cpp operators/rotary_embedding.cpp
  operators/selection.cpp operators/softmax.cpp)
target_link_libraries(warpcheck_reference PUBLIC warpcheck_core PRIVATE OpenMP::OpenMP_CXX)
target_compile_options(warpcheck_reference PRIVATE -fno-math-errno -fno-trapping-math)
