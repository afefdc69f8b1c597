# Builds one wheel for each system, tries it, and keeps it as an artifact. It publishes nothing.
name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --manifest-path python/Cargo.toml --out wheels
          manylinux: "2_28"
          rust-toolchain: stable
      - name: Train and export with the wheel
        shell: bash
        run: |
          python -m pip install wheels/*.whl
          arbusto train data/digits_train.csv --model forest --trees 5 -o digits.arb
          python -c "import arbusto; arbusto.load('digits.arb').export('digits.h', lang='c')"
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: wheels
