add_executable(
  warpcheck
  arguments.cpp check_command.cpp corpus_command.cpp describe_commands.cpp doctor_command.cpp export_command.cpp
  init_command.cpp main.cpp report_command.cpp status_line.cpp terminal.cpp)
add_executable(warpcheck::warpcheck ALIAS warpcheck)
target_link_libraries(warpcheck PRIVATE warpcheck_property CLI11::CLI11)
set_target_properties(warpcheck PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin$<0:>)
set_property(SOURCE arguments.cpp PROPERTY COMPILE_DEFINITIONS WARPCHECK_VERSION="${PROJECT_VERSION}")

add_executable(warpcheck-worker server.cpp worker_main.cpp)
target_link_libraries(warpcheck-worker PRIVATE warpcheck_property warpcheck_fuzz warpcheck_host_comparisons)
set_target_properties(warpcheck-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${WARPCHECK_PRIVATE_DIR})
add_dependencies(warpcheck warpcheck-worker warpcheck_emulator_x86-64 warpcheck_emulator_x86-64-v3 warpcheck_data)
