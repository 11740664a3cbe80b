# Copy this folder to .clusterfuzzlite/, add warpcheck as a submodule, and set the two variables in build.sh.
# The older default image has no compiler that builds warpcheck.
FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
COPY . $SRC/project
WORKDIR $SRC/project
COPY .clusterfuzzlite/build.sh $SRC/
