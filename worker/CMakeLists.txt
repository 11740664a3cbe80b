# What the two processes say to each other. It is all that the supervisor knows of a worker.
add_library(warpcheck_protocol STATIC)
warpcheck_optimize_fully(warpcheck_protocol)
warpcheck_add_folders(warpcheck_protocol protocol)
target_link_libraries(warpcheck_protocol PUBLIC warpcheck_search warpcheck_formats)

# The Python package links this too.
add_library(warpcheck_worker STATIC)
warpcheck_optimize_fully(warpcheck_worker)
warpcheck_add_folders(warpcheck_worker .)
target_link_libraries(warpcheck_worker PUBLIC warpcheck_protocol warpcheck_runner warpcheck_property warpcheck_fuzz)

add_executable(warpcheck-worker program/main.cpp)
target_link_libraries(warpcheck-worker PRIVATE warpcheck_worker warpcheck_host_comparisons)
set_target_properties(warpcheck-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${WARPCHECK_PRIVATE_DIR})
