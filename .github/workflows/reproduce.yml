name: Reproduce

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  cpu-profile:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    env:
      GCSA_DATA_DIR: ${{ github.workspace }}/runs/data
    defaults:
      run:
        shell: bash -el {0}
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: bert-base-chinese-${{ runner.os }}
      - uses: actions/cache@v4
        with:
          path: runs/data
          key: public-data-${{ runner.os }}-${{ hashFiles('data/manifest.json') }}
      - run: make data
      - run: .venv/bin/python -m pytest -m slow tests/course/test_slice.py tests/course/test_one_file.py tests/moderation tests/reproduction
      - run: make reproduce
      # Only the figures are kept, since the model and the cache hold parts of the public data.
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: results
          path: |
            runs/cpu/results.csv
            runs/cpu/run.json
