name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container:
      image: debian:12
      # The mlx5 rig makes a network namespace, and its processes read each other's memory.
      options: --privileged
    timeout-minutes: 40
    steps:
      - name: Install what the actions below need
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates curl git bzip2
      - uses: actions/checkout@v4
        with:
          # The tests build the last release, to check that it still works with today's code.
          fetch-depth: 0
      - run: git config --global --add safe.directory "$PWD"
      # Debian 12 has no JDK 22 or later; scripts/test takes them from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: .ci/run
