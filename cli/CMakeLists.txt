add_executable(warpcheck arguments.cpp check_command.cpp describe_commands.cpp doctor_command.cpp main.cpp terminal.cpp)
target_link_libraries(warpcheck PRIVATE warpcheck_search CLI11::CLI11)
set_target_properties(warpcheck PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set_property(SOURCE arguments.cpp PROPERTY COMPILE_DEFINITIONS WARPCHECK_VERSION="${PROJECT_VERSION}")

add_executable(warpcheck-worker worker_main.cpp)
target_link_libraries(warpcheck-worker PRIVATE warpcheck_props warpcheck_fuzz)
set_target_properties(warpcheck-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${WARPCHECK_PRIVATE_DIR})

add_dependencies(warpcheck warpcheck-worker warpcheck_emulator_x86-64 warpcheck_emulator_x86-64-v3)
