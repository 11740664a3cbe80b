# Add warpcheck as a submodule, include this file from .gitlab-ci.yml, and set the two variables below.
# A scheduled pipeline fuzzes; any other replays the corpus and searches briefly.
variables:
  WARPCHECK_DIR: "." # where warpcheck's source is, such as third_party/warpcheck
  KERNELS: "kernels/*.cu" # the files that hold your bindings

warpcheck:
  image: debian:12
  timeout: 3h
  variables:
    GIT_SUBMODULE_STRATEGY: normal
    CCACHE_DIR: $CI_PROJECT_DIR/.ccache
  cache:
    key: warpcheck
    paths: [.ccache, .warpcheck-fuzz]
    when: always
  script:
    - '"$WARPCHECK_DIR/ci/package" /usr/local'
    - |
      if [ "$CI_PIPELINE_SOURCE" = schedule ]; then
        "$WARPCHECK_DIR/ci/check-kernels" fuzz --time 60 --fuzz-corpus .warpcheck-fuzz
      else
        "$WARPCHECK_DIR/ci/check-kernels" test
      fi
  artifacts:
    when: always
    paths: [warpcheck-reports, corpus]
    reports:
      junit: warpcheck-reports/junit.xml
