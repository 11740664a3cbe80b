# How warpcheck's own code is compiled, and where its parts are put.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS ON) # for 128-bit integers in the standard library
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# The program finds the rest from its own place: ../lib/warpcheck, ../include and ../share/warpcheck. The build tree is
# laid out as an installed one. The empty expression keeps a multi-configuration generator from adding a folder.
set(WARPCHECK_PRIVATE_DIR ${PROJECT_BINARY_DIR}/lib/warpcheck$<0:>)
add_custom_target(
  warpcheck_data
  COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/share/warpcheck
  COMMAND ${CMAKE_COMMAND} -E create_symlink ${PROJECT_SOURCE_DIR}/corpus ${PROJECT_BINARY_DIR}/share/warpcheck/corpus)
file(GLOB_RECURSE public_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include/warpcheck/*)
foreach(header ${public_headers})
  configure_file(${PROJECT_SOURCE_DIR}/${header} ${PROJECT_BINARY_DIR}/${header} COPYONLY)
endforeach()

# The emulator's lanes are built for each, and a worker loads the best that its processor has.
set(WARPCHECK_EMULATOR_LEVELS x86-64 x86-64-v3 x86-64-v4)
list(TRANSFORM WARPCHECK_EMULATOR_LEVELS PREPEND warpcheck_emulator_ OUTPUT_VARIABLE WARPCHECK_EMULATORS)

add_library(warpcheck_options INTERFACE)
target_include_directories(warpcheck_options INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
# A fused multiply-add that the source does not ask for would change the emulator's and the oracle's bits.
target_compile_options(warpcheck_options INTERFACE -ffp-contract=off -Wall -Wextra -Wshadow
                                                   $<$<BOOL:${WARPCHECK_WERROR}>:-Werror>)
# A call into another library then takes no detour through a stub.
target_compile_options(warpcheck_options INTERFACE -fno-plt)
# g++ 12 warns falsely about std::string's operator+ (GCC bug 105329).
target_compile_options(warpcheck_options INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# Unoptimised, the emulator is too slow to use, whatever kind of build a project that fetches us has.
if(NOT PROJECT_IS_TOP_LEVEL)
  target_compile_options(warpcheck_options INTERFACE -O2)
endif()
if(WARPCHECK_SANITIZE)
  target_compile_options(warpcheck_options INTERFACE -O1 -g1 -fsanitize=${WARPCHECK_SANITIZE} -fno-sanitize-recover=all)
  target_link_options(warpcheck_options INTERFACE -fsanitize=${WARPCHECK_SANITIZE})
endif()

# For a library that every case runs through. Elsewhere -O3 gains nothing, and g++ 12 warns falsely under it.
function(warpcheck_optimize_fully target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O3>)
endfunction()
