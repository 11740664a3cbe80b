# Copy this to .github/workflows/, add warpcheck as a submodule, and set the two variables below.
name: warpcheck

on:
  pull_request:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

env:
  WARPCHECK_DIR: . # where warpcheck's source is, such as third_party/warpcheck
  KERNELS: kernels/*.cu # the files that hold your bindings

permissions:
  contents: read

jobs:
  kernels:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 180
    env:
      CCACHE_DIR: /tmp/ccache
    steps:
      - run: apt-get update -qq && apt-get install -qq -y git ca-certificates zstd
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/cache@v4
        with:
          path: /tmp/ccache
          key: warpcheck-build-${{ github.run_id }}
          restore-keys: warpcheck-build-
      - name: Install warpcheck
        run: '"$WARPCHECK_DIR/ci/package" /usr/local'

      - name: Replay the corpus, and search briefly
        if: github.event_name == 'pull_request'
        run: '"$WARPCHECK_DIR/ci/check-kernels" test'

      - uses: actions/cache/restore@v4
        if: github.event_name != 'pull_request'
        with:
          path: .warpcheck-fuzz
          key: warpcheck-fuzz-${{ github.run_id }}
          restore-keys: warpcheck-fuzz-
      - name: Fuzz each kernel for a minute
        if: github.event_name != 'pull_request'
        run: '"$WARPCHECK_DIR/ci/check-kernels" fuzz --time 60 --fuzz-corpus .warpcheck-fuzz'
      # A night with a finding must keep its corpus too.
      - uses: actions/cache/save@v4
        if: always() && github.event_name != 'pull_request'
        with:
          path: .warpcheck-fuzz
          key: warpcheck-fuzz-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Collect new fixtures
        if: failure()
        run: |
          mkdir -p warpcheck-reports/new
          git -c safe.directory="$PWD" ls-files -z --others -- corpus | xargs -0 -r cp --parents -t warpcheck-reports/new
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: warpcheck-reports
          path: warpcheck-reports
