add_library(warpcheck_fuzz STATIC codec.cpp driver.cpp mutator.cpp)
target_link_libraries(warpcheck_fuzz PUBLIC warpcheck_search PRIVATE ${WARPCHECK_LIBFUZZER} Threads::Threads)
