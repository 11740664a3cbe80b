#!/usr/bin/env bash
# ClusterFuzzLite runs this from the project's root, with CXX, CXXFLAGS, LIB_FUZZING_ENGINE, WORK and OUT set.
set -euo pipefail
warpcheck_dir="${WARPCHECK_DIR:-.}" # where warpcheck's source is, such as third_party/warpcheck
patterns="${KERNELS:-kernels/*.cu}" # the files that hold your bindings

# nvcc does not take libc++, and coverage of the harness would only mislead the fuzzer. So warpcheck and the kernels
# are built with g++, and $CXX links them with the engine.
env -u CC -u CXX -u CFLAGS -u CXXFLAGS "$warpcheck_dir/ci/package" "$WORK/warpcheck"
nvcc="$(sed -n 's/^WARPCHECK_NVCC:FILEPATH=//p' "$warpcheck_dir/build/CMakeCache.txt")"

# shellcheck disable=SC2086 # it is a list of patterns
files="$(realpath $patterns | paste -sd ';')"
# shellcheck disable=SC2016 # $ORIGIN is the loader's
cmake -S .clusterfuzzlite -B "$WORK/fuzzers" -G Ninja -DKERNELS="$files" -DCMAKE_PREFIX_PATH="$WORK/warpcheck" \
  -DCMAKE_CUDA_COMPILER="$nvcc" -DCMAKE_CUDA_HOST_COMPILER=g++ -DCMAKE_RUNTIME_OUTPUT_DIRECTORY="$OUT" \
  -DCMAKE_EXE_LINKER_FLAGS='-Wl,--disable-new-dtags' -DCMAKE_BUILD_RPATH='$ORIGIN/lib'
cmake --build "$WORK/fuzzers"

# The fuzzers run in another image, which lacks these.
mkdir -p "$OUT/lib"
ldd "$OUT"/*_fuzzer | awk '$1 ~ /^lib(fmt|xxhash|gomp|stdc)/ { print $3 }' | sort -u |
  while read -r library; do [[ "$library" -ef "$OUT/lib/${library##*/}" ]] || cp -L "$library" "$OUT/lib"; done
