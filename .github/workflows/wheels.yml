name: wheels

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  CIBW_BUILD: cp310-* cp311-* cp312-* cp313-* cp314-*
  CIBW_SKIP: "*-musllinux_*"
  CIBW_ARCHS: native
  CIBW_MANYLINUX_X86_64_IMAGE: manylinux_2_34
  CIBW_MANYLINUX_AARCH64_IMAGE: manylinux_2_34
  # Linux builds run in a container, which sees the runner's files under /host.
  CIBW_BEFORE_ALL_LINUX: cp -r "/host$HOST_GOROOT" /usr/local/go
  CIBW_ENVIRONMENT_LINUX: PATH=$PATH:/usr/local/go/bin
  CIBW_ENVIRONMENT_PASS_LINUX: HOST_GOROOT
  CIBW_ENVIRONMENT_MACOS: MACOSX_DEPLOYMENT_TARGET=12.0
  CIBW_BEFORE_BUILD: pip install wheel
  CIBW_BEFORE_BUILD_LINUX: pip install wheel "auditwheel>=6.4"
  CIBW_REPAIR_WHEEL_COMMAND: python scripts/wheels/finish.py {wheel} {dest_dir}
  CIBW_TEST_REQUIRES: pytest
  CIBW_TEST_COMMAND: taichi-go doctor && pytest {project}/tests/test_loops.py {project}/tests/test_every_system.py

jobs:
  libllvm:
    # The slim libLLVM of the x86-64 wheel is linked from Debian's packages.
    runs-on: ubuntu-24.04
    container: debian:bookworm
    steps:
      - run: apt-get update && apt-get install -y git python3 g++ llvm-22-dev libzstd-dev zlib1g-dev
      - uses: actions/checkout@v4
      - run: python3 scripts/wheels/libllvm.py
      - uses: actions/upload-artifact@v4
        with:
          name: libllvm
          path: build/_llvm

  wheels:
    needs: libllvm
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, windows-2022, macos-14]
    runs-on: ${{ matrix.os }}
    steps:
      - run: git config --global core.symlinks true
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: echo "HOST_GOROOT=$(go env GOROOT)" >>"$GITHUB_ENV"
        shell: bash
      - if: matrix.os == 'ubuntu-24.04'
        uses: actions/download-artifact@v4
        with:
          name: libllvm
          path: build/_llvm
      - uses: pypa/cibuildwheel@v3.2.1
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse/*.whl
