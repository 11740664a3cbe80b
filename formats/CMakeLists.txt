add_library(
  warpcheck_formats STATIC
  corpus.cpp files.cpp fixture_matching.cpp fixture_reader.cpp fixture_writer.cpp json_text.cpp onnx.cpp report.cpp
  report_json.cpp report_junit.cpp tensor_reader.cpp)
target_link_libraries(warpcheck_formats PUBLIC warpcheck_reference
                      PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml PkgConfig::xxhash)
target_include_directories(warpcheck_formats SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
set_property(SOURCE report_json.cpp PROPERTY COMPILE_DEFINITIONS WARPCHECK_VERSION="${PROJECT_VERSION}")
