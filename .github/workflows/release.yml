# A tag vVERSION makes a draft release. Started by hand, this only builds and tries the files.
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
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Check that the tag names this version
        if: github.event_name == 'push'
        run: test "$GITHUB_REF_NAME" = "v$(python release/make.py version | tr -d '\r')"
      - name: Install the tools
        run: |
          rustup toolchain install 1.95.0 --profile minimal --target wasm32-unknown-unknown --no-self-update
          rustup default 1.95.0
          python -m pip install --requirement release/requirements.txt

      - name: Build for Linux, against an older glibc than the runner's
        if: runner.os == 'Linux'
        run: python release/make.py binaries --glibc 2.28
      - name: Build for macOS or Windows
        if: runner.os != 'Linux'
        run: python release/make.py binaries
      - run: python release/make.py sdks
      - run: python release/make.py checksums
      - run: python tests/packaging/smoke.py dist --within 60

      - name: Build the image, and score the sample in it
        if: runner.os == 'Linux'
        run: |
          version=$(python release/make.py version)
          python release/make.py image
          docker run --rm --network none "reviewbox:$version" run --embedder lexical
          docker build examples/board
          docker save "reviewbox:$version" | gzip > "dist/reviewbox-image-$version-$(uname -m).tar.gz"

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: |
            dist/reviewbox-[0-9]*
            dist/reviewbox-image-*
          if-no-files-found: error
      # Every runner makes and tries the SDKs, and one copy is released.
      - uses: actions/upload-artifact@v4
        if: matrix.runner == 'ubuntu-24.04'
        with:
          name: sdks
          path: dist/reviewbox?sdk-*
          if-no-files-found: error

  release:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: python3 release/make.py checksums
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --title "reviewbox $GITHUB_REF_NAME" --notes ""
        env:
          GH_TOKEN: ${{ github.token }}

  # Needs this workflow and the environment `pypi` as the trusted publisher of reviewbox and reviewbox-sdk.
  pypi:
    if: vars.PUBLISH_TO_PYPI == 'true'
    needs: release
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: all
          merge-multiple: true
      - run: mkdir dist && mv all/*.whl all/reviewbox_sdk-*.tar.gz dist
      - uses: pypa/gh-action-pypi-publish@release/v1
