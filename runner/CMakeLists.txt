# Of the emulator this sees only control.hpp. It is loaded at run time, in the place of NVIDIA's runtime.
add_library(
  warpcheck_runner STATIC
  callbacks.cpp compiler.cpp cuda.cpp device_buffer.cpp harness.cpp installation.cpp invariance.cpp invocation.cpp
  launcher.cpp library.cpp nan_inf.cpp oracle_table.cpp process.cpp ptx_constants.cpp)
target_link_libraries(warpcheck_runner PUBLIC warpcheck_formats PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(warpcheck_runner SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
set_property(SOURCE installation.cpp PROPERTY COMPILE_DEFINITIONS WARPCHECK_BUILD_NVCC="${WARPCHECK_NVCC}")
