# Values and sizes need no kernel, so the public generators share them.
add_library(warpcheck_values STATIC)
warpcheck_optimize_fully(warpcheck_values)
warpcheck_add_folders(warpcheck_values generate/values)
target_link_libraries(warpcheck_values PUBLIC warpcheck_core)
target_compile_options(warpcheck_values PRIVATE -fopenmp-simd)

add_library(warpcheck_search STATIC)
warpcheck_optimize_fully(warpcheck_search)
warpcheck_add_folders(warpcheck_search advice calls generate generate/large generate/structure generate/tiles shrink)
target_link_libraries(warpcheck_search PUBLIC warpcheck_values warpcheck_reference PRIVATE warpcheck_ptx)
