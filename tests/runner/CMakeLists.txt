warpcheck_add_unit_tests(runner_tests warpcheck_runner)
# A program finds the emulator from the folder above its own.
set_target_properties(runner_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests$<0:>)
add_dependencies(runner_tests ${WARPCHECK_EMULATORS})
