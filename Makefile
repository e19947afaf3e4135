# Every target does its own set-up, in a virtual environment under .venv.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
GOLANGCI_LINT ?= golangci-lint
ACTIONLINT ?= actionlint
PYTEST_FLAGS ?=
GO_TEST_FLAGS ?=
# For other systems: the version of their Python, and what the tests there use besides pytest.
TARGET_PYTHON ?= 3.12
TEST_REQUIREMENTS ?= cloudpickle coverage "dask[array,distributed]" ipython mpmath numba pillow psutil pygame-ce scipy

# The same flags as setup.py, so that the two share Go's build cache.
export GOFLAGS := -trimpath -buildvcs=false

.PHONY: demo test test-go test-python test-torch taichi-examples wheel check-wheel check-install lint sanitize build clean
.PHONY: test-windows test-arm test-emulated check-macos docs FORCE

demo: build
	$(BIN)/python scripts/demo.py julia.png

test: test-go test-python

test-go: build
	go test $(GO_TEST_FLAGS) ./...

test-python: build
	$(BIN)/python -m pytest $(PYTEST_FLAGS)

# PyTorch and JAX are gigabytes, so they are no part of `make test`.
test-torch: build
	$(BIN)/pip install --quiet torch jax
	$(BIN)/python -m pytest $(PYTEST_FLAGS) tests/test_torch*.py tests/test_tensors.py tests/test_jax.py

# The programs that come with Taichi, against Taichi itself. Some of them call what Matplotlib 3.11 has removed.
taichi-examples: build
	scripts/install-system-packages $(PYTHON) libcairo2-dev pkg-config
	$(BIN)/pip install --quiet taichi==1.7.4 "matplotlib<3.11" opencv-python-headless pycairo
	$(BIN)/python scripts/taichi_examples $(PROGRAMS)

# What a wheel needs of Debian: for this machine, or for a TARGET.
WHEEL_PACKAGES_ := g++ llvm-22-dev libzstd-dev zlib1g-dev
WHEEL_PACKAGES_win_amd64 := gcc-mingw-w64-x86-64-posix
WHEEL_PACKAGES_manylinux_aarch64 := gcc-aarch64-linux-gnu libc6-dev-arm64-cross

wheel: build/_wheel/installed
	$(if $(TARGET),scripts/fetch-python $(TARGET) $(TARGET_PYTHON))
	scripts/install-system-packages $(PYTHON) $(WHEEL_PACKAGES_$(TARGET))
	build/_wheel/bin/python scripts/wheels $(TARGET)

build/_wheel/installed: FORCE
	scripts/install-system-packages $(PYTHON)
	test "$$(cat $@ 2>/dev/null)" = "$(PYTHON)" || { $(PYTHON) -m venv --clear $(@D) && \
	  $(@D)/bin/pip install --quiet build wheel "auditwheel>=6.4" patchelf && echo "$(PYTHON)" >$@; }

test-windows:
	$(MAKE) test-emulated TARGET=win_amd64

test-arm:
	$(MAKE) test-emulated TARGET=manylinux_aarch64

test-emulated: wheel
	scripts/emulate-python $(PYTHON) $(TARGET) $(TEST_REQUIREMENTS)
	build/_$(TARGET)/python -m pytest $(PYTEST_FLAGS)

check-macos: build/_wheel/installed
	scripts/fetch-python macosx_arm64 $(TARGET_PYTHON)
	build/_wheel/bin/pip install --quiet ziglang
	scripts/check-macos build/_wheel/bin/python $(PART)

check-wheel: wheel
	scripts/install-system-packages $(PYTHON) debootstrap
	scripts/check-wheel build/_wheel/bin/python

check-install: wheel
	scripts/check-install $(PYTHON) dist/taichi_go-*.tar.gz
	scripts/check-install $(PYTHON) git+file://$(CURDIR)

lint: build
	@unformatted=$$(gofmt -l bindings core llvmjit pyfront); \
	  test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go mod tidy -diff
	$(GOLANGCI_LINT) run
	$(ACTIONLINT) .github/workflows/*.yml
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: $(VENV)/installed
	$(BIN)/mkdocs build --strict --quiet

sanitize: build
	scripts/sanitize $(BIN)/python address
	scripts/sanitize $(BIN)/python thread

build: $(VENV)/installed
	$(BIN)/python setup.py --quiet build_ext --inplace

$(VENV)/installed: pyproject.toml
	scripts/install-system-packages $(PYTHON)
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet "setuptools>=77" pybindgen
	$(BIN)/pip install --quiet --no-build-isolation --editable ".[test,lint,docs]"
	touch $@

clean:
	rm -rf build dist python/*.egg-info python/taichi_go/*.so
