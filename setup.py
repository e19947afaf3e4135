"""Builds the two extension modules: `_core` (Go, through gopy) and `_native` (C)."""

import hashlib
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, PlatformError

ROOT = Path(__file__).resolve().parent
GO_FOLDERS = ("bindings", "core", "llvmjit", "pyfront")
NATIVE_FOLDERS = ("bindings/cpython", "llvmjit/rt", "llvmjit/system")
OTHER_SYSTEMS = tuple({"_linux", "_darwin", "_windows"} - {"_" + platform.system().lower()})
# Go's ./... patterns skip a folder whose name starts with an underscore.
GENERATED = Path("build/_gopy")


def require(program: str, what: str, install: str) -> None:
    if shutil.which(program) is None:
        raise PlatformError(
            f"Building taichi_go needs {what}, but `{program}` is not on PATH ({os.environ.get('PATH', '')}).\n"
            f"Install it with: {install}"
        )


def check_toolchain() -> None:
    if sys.platform != "linux":
        raise PlatformError(f"taichi_go runs on Linux only, and this is {sys.platform}.")
    require("go", "Go", "conda install -c conda-forge go (or download it from https://go.dev/dl)")
    require(shlex.split(c_compiler())[0], "a C compiler", "sudo apt-get install gcc")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        raise PlatformError(
            f"Building taichi_go needs Python.h, which is not in {sysconfig.get_path('include')}.\n"
            "Install it with: sudo apt-get install python3-dev"
        )


def c_compiler() -> str:
    return os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc"


def run(command: list[str], folder: Path = ROOT, **variables: str) -> str:
    done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode != 0:
        raise CompileError(f"`{shlex.join(command)}` failed:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


def go_sources(folders: Iterable[str], pattern: str) -> list[Path]:
    found = (path for folder in folders for path in (ROOT / folder).glob(pattern) if path.is_file())
    return sorted(
        path
        for path in found
        if not path.name.endswith("_test.go") and not {"testdata", "cpython"} & set(path.relative_to(ROOT).parts)
    )


class Stamp:
    """Remembers the content of the files from which something was last built."""

    def __init__(self, product: Path, sources: list[Path]) -> None:
        digest = hashlib.sha256(sys.version.encode())
        for path in [*sources, ROOT / "go.mod", ROOT / "setup.py"]:
            digest.update(path.name.encode() + path.read_bytes())
        self.digest = digest.hexdigest()
        self.product = product
        self.path = ROOT / "build" / f"{product.name}.stamp"

    def is_current(self) -> bool:
        return self.product.exists() and self.path.exists() and self.path.read_text() == self.digest

    def record(self) -> None:
        self.path.write_text(self.digest)


def go_flags() -> str:
    return run(["go", "env", "GOFLAGS"]) + " -trimpath -buildvcs=false"


def rewrite(path: Path, pattern: str, replacement: str) -> None:
    path.write_text(re.sub(pattern, replacement, path.read_text(), flags=re.MULTILINE))


def generate_bindings() -> None:
    """Has gopy write the cgo exports and the CPython module for the package `bindings`."""
    folder = ROOT / GENERATED
    stamp = Stamp(folder / "core.c", go_sources(["bindings"], "*.go"))
    if stamp.is_current():
        return
    shutil.rmtree(folder, ignore_errors=True)
    # The tools are built without go_flags, under which Go would compile them and its library a second time.
    gopy = run(["go", "tool", "-n", "gopy"])
    options = ["-no-make", "-name=core", f"-output={GENERATED}", f"-vm={sys.executable}"]
    run([gopy, "gen", *options, "./bindings"], CGO_ENABLED="1", GOFLAGS=go_flags())
    run(["go", "tool", "goimports", "-w", str(folder / "core.go")])
    # An extension finds Python's symbols in the process; linking libpython would tie it to one installation.
    rewrite(folder / "core.go", r"^#cgo LDFLAGS:.*\n", "")
    # gopy defines bool itself, which C23 forbids.
    rewrite(folder / "core.go", r"^#cgo CFLAGS:", "#cgo CFLAGS: -std=gnu17")
    # gopy never frees the string that stands for a lone error result.
    rewrite(
        folder / "build.py", r"^add_checked_function(?=\(mod, '\w+', retval\('char\*'\))", "add_checked_string_function"
    )
    # cgo's own header lets the C be compiled with the Go, in one pass.
    rewrite(folder / "build.py", r"core_go\.h", "_cgo_export.h")
    run([sys.executable, "build.py"], folder)
    stamp.record()


def build_core(target: Path) -> None:
    stamp = Stamp(target, go_sources(GO_FOLDERS, "**/*"))
    if stamp.is_current():
        return
    generate_bindings()
    target.parent.mkdir(parents=True, exist_ok=True)
    # The disk cache knows a build of the compiler by this.
    identity = f"{stamp.digest}-{run(['go', 'env', 'GOVERSION']).split()[0]}"
    link = f"-ldflags=-s -w -X {run(['go', 'list', './bindings'])}.identity={identity}"
    command = ["go", "build", "-buildmode=c-shared", link, "-o", str(target), f"./{GENERATED}"]
    run(command, CGO_ENABLED="1", GOFLAGS=go_flags())
    target.with_suffix(".h").unlink(missing_ok=True)
    stamp.record()


class BuildExtensions(build_ext):
    def run(self) -> None:
        check_toolchain()
        super().run()

    def build_extension(self, extension: Extension) -> None:
        if extension.name == "taichi_go._core":
            build_core(Path(self.get_ext_fullpath(extension.name)).resolve())
        else:
            super().build_extension(extension)


def native_files(suffix: str) -> list[str]:
    """Like Go, it leaves out a file whose name ends in that of another system."""
    found = (path for folder in NATIVE_FOLDERS for path in (ROOT / folder).glob(suffix))
    return sorted(str(path.relative_to(ROOT)) for path in found if not path.stem.endswith(OTHER_SYSTEMS))


setup(
    cmdclass={"build_ext": BuildExtensions},
    ext_modules=[
        Extension("taichi_go._core", sources=[]),
        Extension(
            "taichi_go._native",
            sources=native_files("*.c"),
            depends=native_files("*.h"),
            include_dirs=["llvmjit/rt", "llvmjit/system"],
            define_macros=[("_GNU_SOURCE", "1")],
            extra_compile_args=["-std=gnu11", "-O2", "-Wall", "-fvisibility=hidden", "-pthread"],
            extra_link_args=["-pthread"],
            libraries=["m", "dl"],
        ),
    ],
)
