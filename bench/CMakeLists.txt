find_package(benchmark REQUIRED)

add_executable(warpcheck-bench launches.cpp oracle.cpp)
target_link_libraries(warpcheck-bench PRIVATE warpcheck_props OpenMP::OpenMP_CXX benchmark::benchmark_main)
target_compile_definitions(warpcheck-bench PRIVATE JOBS_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/jobs.cu")
set_target_properties(warpcheck-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(warpcheck-bench warpcheck)
