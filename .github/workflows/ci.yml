name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      GCSA_DATA_DIR: ${{ github.workspace }}/runs/data
    defaults:
      run:
        shell: bash -el {0}
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        if: runner.os != 'Windows'
      # Windows takes the route of docs/install.md, which needs no make.
      - uses: mamba-org/setup-micromamba@v2
        if: runner.os == 'Windows'
        with:
          environment-file: environment.yml
          init-shell: bash
      - uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: bert-base-chinese-${{ runner.os }}
      - uses: actions/cache@v4
        with:
          path: runs/data
          key: public-data-${{ runner.os }}-${{ hashFiles('data/manifest.json') }}
      # Ubuntu forbids the namespaces that the sandbox of gcsa grade needs.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
        if: runner.os == 'Linux'
      # With GCSA_DATA_DIR set, the tests that read real data cannot be skipped.
      - run: make data && bash .ci/run
        if: runner.os != 'Windows'
      - run: python -m pip install --editable ".[dev]" && python -m gcsa_lite fetch && python -m pytest -m "not slow"
        if: runner.os == 'Windows'
