include:
  - local: ci/gitlab/warpcheck.yml
