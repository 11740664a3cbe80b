add_library(warpcheck_core STATIC binding.cpp case.cpp contract.cpp dtype.cpp edge_class.cpp signature.cpp tensor.cpp text.cpp view.cpp)
target_link_libraries(warpcheck_core PUBLIC warpcheck_options fmt::fmt)
