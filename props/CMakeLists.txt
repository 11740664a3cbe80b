add_library(warpcheck_props STATIC generators.cpp property.cpp)
target_link_libraries(warpcheck_props PUBLIC warpcheck_search rapidcheck)
