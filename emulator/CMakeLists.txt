# Code that loops over lanes is compiled for each level of x86-64. The rest, the shell, is compiled once.
file(GLOB ptx_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ptx/*.cpp)
file(GLOB shell_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     api/*.cpp api/driver/*.cpp api/graph/*.cpp decode/*.cpp session/*.cpp)
file(GLOB lane_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     checks/*.cpp checks/tasks/*.cpp device/*.cpp execution/*.cpp instructions/*.cpp)

# The files that differ from the rest of their folder.
set(also_lanes decode/helper_instructions.cpp decode/special_registers.cpp)
set(also_shell checks/tasks/host_site.cpp checks/tasks/task_report.cpp
               checks/coverage.cpp checks/tracing.cpp device/diagnostic.cpp device/heap.cpp
               instructions/instruction_set.cpp instructions/system_calls.cpp)
list(REMOVE_ITEM shell_sources ${also_lanes})
list(REMOVE_ITEM lane_sources ${also_shell})
list(APPEND shell_sources ${also_shell})
list(APPEND lane_sources ${also_lanes})

add_library(warpcheck_ptx OBJECT ${ptx_sources})
target_link_libraries(warpcheck_ptx PUBLIC warpcheck_options fmt::fmt)

add_library(warpcheck_emulator_shell OBJECT ${shell_sources})
warpcheck_optimize_fully(warpcheck_emulator_shell)
target_link_libraries(warpcheck_emulator_shell PUBLIC warpcheck_options fmt::fmt)
target_include_directories(warpcheck_emulator_shell SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})

# Headers take longer to compile than most of these files, so each folder is compiled as one unit.
foreach(folder api api/driver api/graph checks checks/tasks decode device execution instructions ptx session)
  file(GLOB sources ${folder}/*.cpp)
  string(REPLACE "/" "_" group ${folder})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
endforeach()
set_target_properties(warpcheck_ptx warpcheck_emulator_shell PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

include(StandIns.cmake)
write_stand_ins(${CMAKE_CURRENT_BINARY_DIR}/stand_ins.cpp)
add_library(warpcheck_stand_ins OBJECT ${CMAKE_CURRENT_BINARY_DIR}/stand_ins.cpp)

# A worker loads the build that fits its processor. Once that is loaded, its name makes it the process's driver too.
foreach(level ${WARPCHECK_EMULATOR_LEVELS})
  set(lanes warpcheck_lanes_${level})
  add_library(${lanes} OBJECT ${lane_sources})
  target_link_libraries(${lanes} PUBLIC warpcheck_options fmt::fmt)
  target_compile_options(${lanes} PRIVATE -march=${level} -mprefer-vector-width=512 -O3
                                          -fno-math-errno -fno-trapping-math -fno-strict-aliasing)
  set_target_properties(${lanes} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

  set(emulator warpcheck_emulator_${level})
  add_library(${emulator} MODULE)
  target_link_libraries(${emulator} PRIVATE ${lanes} warpcheck_emulator_shell warpcheck_ptx warpcheck_stand_ins)
  target_link_options(${emulator} PRIVATE LINKER:-Bsymbolic LINKER:-soname,libcuda.so.1)
  set_target_properties(${emulator} PROPERTIES OUTPUT_NAME emulator-${level} PREFIX ""
                                               LIBRARY_OUTPUT_DIRECTORY ${WARPCHECK_PRIVATE_DIR})
endforeach()

# For stand-alone fuzzers, which alone link it in. Nothing chooses a build at run time there.
set(WARPCHECK_FUZZER_LEVEL x86-64-v3 CACHE STRING "The emulator's build in stand-alone fuzzers: x86-64 or x86-64-v3")
add_library(warpcheck_emulator STATIC $<TARGET_OBJECTS:warpcheck_lanes_${WARPCHECK_FUZZER_LEVEL}>
                                      $<TARGET_OBJECTS:warpcheck_emulator_shell> $<TARGET_OBJECTS:warpcheck_ptx>)
add_library(warpcheck::emulator ALIAS warpcheck_emulator)
if(WARPCHECK_SANITIZE)
  target_link_options(warpcheck_emulator INTERFACE -fsanitize=${WARPCHECK_SANITIZE})
endif()
set_target_properties(warpcheck_emulator PROPERTIES EXPORT_NAME emulator)
