name: Test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    # Julia's release and nightly channels move even when jlat does not.
    - cron: "17 4 * * 1"

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  whole-suite:
    name: Lints and the whole suite
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup toolchain install 1.95 --component clippy,rustfmt --target aarch64-apple-darwin,x86_64-pc-windows-msvc
      - run: rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      # The runner's own Julia may be newer than the worker knows, and the suite needs the worker.
      - uses: julia-actions/setup-julia@v2
        with:
          version: "1.12"
      - run: .ci/run

  any-platform:
    name: Julia ${{ matrix.julia }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    continue-on-error: ${{ matrix.julia == 'nightly' }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        # "1" is the newest release.
        julia: [lts, "1.11", "1", nightly]
        include:
          - os: ubuntu-24.04-arm
            julia: "1.12"
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable --no-self-update
      - uses: Swatinem/rust-cache@v2
      - uses: julia-actions/setup-julia@v2
        with:
          version: ${{ matrix.julia }}
      - name: Show which probes this Julia gets
        run: cargo run --locked -- doctor
      - run: cargo test --locked --no-fail-fast --lib --test any_platform
