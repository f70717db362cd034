name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    container: rust:1.100-bookworm
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - run: rustup component add clippy rustfmt
      - run: .ci/run

  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.100 --target wasm32-unknown-unknown && rustup default 1.100
      - run: cargo test --package tablane --package tablane-shared
        if: runner.os != 'Windows'
      - run: cargo xtask dist
      - id: chrome
        if: runner.os != 'Linux'
        uses: browser-actions/setup-chrome@v2
      - name: Install, and run a script on each lane
        if: runner.os != 'Linux'
        env:
          TABLANE_BROWSER: ${{ steps.chrome.outputs.chrome-path }}
        run: cargo xtask smoke target/release/tablane
      - uses: actions/upload-artifact@v4
        with:
          name: tablane-${{ matrix.os }}
          path: target/dist
