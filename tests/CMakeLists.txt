find_package(GTest REQUIRED)
pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr)
include(GoogleTest)

add_library(warpcheck_test_options INTERFACE)
target_link_libraries(warpcheck_test_options INTERFACE warpcheck_options GTest::gmock GTest::gtest_main)
target_compile_options(warpcheck_test_options INTERFACE -O1 -Wno-missing-field-initializers)
target_compile_definitions(warpcheck_test_options INTERFACE WARPCHECK_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                            WARPCHECK_BINARY_DIR="${PROJECT_BINARY_DIR}")

add_executable(
  unit_tests core/core_test.cpp formats/corpus_test.cpp formats/fixture_test.cpp formats/reader_fuzzers.cpp
             formats/tensor_file_test.cpp props/props_test.cpp reference/honest_kernels_test.cpp
             reference/published_data_test.cpp reference/oracle_test.cpp search/search_test.cpp)
target_link_libraries(unit_tests PRIVATE warpcheck_test_options warpcheck_property warpcheck_guide warpcheck::props
                                         warpcheck_ptx PkgConfig::mpfr OpenMP::OpenMP_CXX)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)

# The same tests run against both builds of the emulator.
add_library(emulator_test_objects OBJECT emulator/instruction_test.cpp emulator/one_instruction.cpp
                                         emulator/parser_test.cpp emulator/rounding_test.cpp)
target_link_libraries(emulator_test_objects PUBLIC warpcheck_test_options warpcheck_emulator_shell PkgConfig::mpfr)
foreach(level x86-64 x86-64-v3)
  add_executable(emulator_tests_${level})
  target_link_libraries(emulator_tests_${level} PRIVATE emulator_test_objects warpcheck_lanes_${level}
                                                        warpcheck_emulator_shell warpcheck_ptx)
  gtest_discover_tests(emulator_tests_${level} TEST_PREFIX ${level}. DISCOVERY_MODE PRE_TEST)
endforeach()

add_executable(
  command_tests cli/checks_test.cpp cli/command.cpp cli/commands_test.cpp cli/contract_test.cpp cli/dumps_test.cpp
                cli/kernels_test.cpp cli/package_test.cpp cli/reports_test.cpp cli/search_test.cpp cli/spellings_test.cpp)
target_link_libraries(command_tests PRIVATE warpcheck_test_options warpcheck_runner nlohmann_json::nlohmann_json)
add_dependencies(command_tests warpcheck_product warpcheck-write-edges)
gtest_discover_tests(command_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 1200)

add_executable(warpcheck-write-edges corpus/write_edges.cpp)
target_link_libraries(warpcheck-write-edges PRIVATE warpcheck_search)
set_target_properties(warpcheck-write-edges PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
