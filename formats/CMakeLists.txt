add_library(
  warpcheck_formats STATIC
  case_text.cpp corpus.cpp coverage.cpp error_pictures.cpp files.cpp fixture_matching.cpp fixture_reader.cpp
  fixture_writer.cpp json_text.cpp markup.cpp npy.cpp npz.cpp onnx.cpp report.cpp report_github.cpp report_html.cpp
  report_json.cpp report_junit.cpp report_sarif.cpp reproduction.cpp safetensors.cpp source_inliner.cpp tensor_file.cpp
  tensor_inputs.cpp tensor_reader.cpp)
target_link_libraries(warpcheck_formats PUBLIC warpcheck_reference
                      PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml PkgConfig::xxhash PkgConfig::zip)
target_include_directories(warpcheck_formats SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
set_property(SOURCE report_sarif.cpp PROPERTY COMPILE_DEFINITIONS WARPCHECK_VERSION="${PROJECT_VERSION}")
