name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  archive:
    name: Archive for ${{ matrix.target }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      matrix:
        include:
          # An executable needs a glibc at least as new as the one that it was built with.
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    env:
      NAME: jlat-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable --no-self-update
      - name: Build
        run: |
          cargo install --locked --path . --root installed --no-track
          mv installed/bin "$NAME"
          cp LICENSE README.md "$NAME"
      - uses: julia-actions/setup-julia@v2
        id: lts
        with:
          version: "1.10"
      - uses: julia-actions/setup-julia@v2
        id: newest
        with:
          version: "1.12"
      - name: Add the workers, so that the archive needs no Rust
        if: runner.os == 'Linux'
        env:
          LTS: ${{ steps.lts.outputs.julia-bindir }}
          NEWEST: ${{ steps.newest.outputs.julia-bindir }}
        run: |
          for julia in "$LTS" "$NEWEST"; do
              worker=$("$NAME/jlat" doctor --julia "$julia" --format json | jq --exit-status --raw-output .worker)
              cp "$worker" "$NAME"
          done
      - name: Try it on the example
        run: '"$NAME/jlat" profile examples/hcat/slow.jl'
      - name: Pack
        run: |
          mkdir archives
          if [ "$RUNNER_OS" = Windows ]; then
              7z a "archives/$NAME.zip" "$NAME"
          else
              tar --create --gzip --file "archives/$NAME.tar.gz" "$NAME"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ env.NAME }}
          path: archives/*

  draft:
    name: Draft the release
    if: github.ref_type == 'tag'
    needs: archive
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum jlat-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes jlat-* SHA256SUMS
