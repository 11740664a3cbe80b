# One fuzzer for each file in KERNELS. Add your include paths and libraries here.
cmake_minimum_required(VERSION 3.25)
project(fuzzers LANGUAGES CXX CUDA)
find_package(warpcheck REQUIRED)

foreach(file IN LISTS KERNELS)
  cmake_path(GET file STEM name)
  warpcheck_add_fuzzer(${name}_fuzzer SOURCES ${file})
endforeach()
