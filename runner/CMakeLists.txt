# Both processes use the toolchain. It loads no user code.
add_library(warpcheck_toolchain STATIC)
warpcheck_add_folders(warpcheck_toolchain toolchain)
target_link_libraries(warpcheck_toolchain PUBLIC warpcheck_formats)
target_compile_definitions(warpcheck_toolchain PRIVATE WARPCHECK_BUILD_NVCC="${WARPCHECK_NVCC}")
include(${PROJECT_SOURCE_DIR}/cmake/KernelFlags.cmake)
foreach(part ARCHITECTURE PTX_FLAGS LINE_FLAGS LINKER_FLAGS)
  list(JOIN WARPCHECK_KERNEL_${part} " " words)
  target_compile_definitions(warpcheck_toolchain PRIVATE WARPCHECK_KERNEL_${part}="${words}")
endforeach()

# Of the emulator this sees only control.hpp. It is loaded at run time, in the place of NVIDIA's runtime.
add_library(warpcheck_runner STATIC)
warpcheck_optimize_fully(warpcheck_runner)
warpcheck_add_folders(warpcheck_runner backend binding judge judge/large)
target_link_libraries(warpcheck_runner PUBLIC warpcheck_toolchain PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(warpcheck_runner SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
