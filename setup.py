"""Builds the two extension modules: `_core` (Go, through gopy) and `_native` (C).

To build for another system, set GOOS, GOARCH and CC, and TI_TARGET_PYTHON to a folder that holds its Python.
"""

import functools
import hashlib
import os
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
NATIVE_FOLDERS = ("bindings/cpython", "llvmjit/rt", "llvmjit/system", "llvmjit/system/guest")
# A C file whose name ends in one of these is for that system alone.
SYSTEM_SUFFIXES = {"linux": ("_linux", "_unix"), "darwin": ("_darwin", "_unix"), "windows": ("_windows",)}
# Tools that run during the build are for this machine.
THIS_MACHINE = {"GOOS": "", "GOARCH": "", "CC": "" if "TI_TARGET_PYTHON" in os.environ else os.environ.get("CC", "")}
# Go's ./... patterns skip a folder whose name starts with an underscore.
GENERATED = Path("build/_gopy")


def require(program: str, what: str, install: str) -> None:
    if shutil.which(program) is None:
        raise PlatformError(
            f"Building taichi_go needs {what}, but `{program}` is not on PATH ({os.environ.get('PATH', '')}).\n"
            f"Install it with: {install}"
        )


def check_toolchain() -> None:
    require("go", "Go", "conda install -c conda-forge go (or download it from https://go.dev/dl)")
    if target_system() not in SYSTEM_SUFFIXES:
        raise PlatformError(f"taichi_go runs on Linux, Windows and macOS, and this is {target_system()}.")
    hints = {
        "linux": "sudo apt-get install gcc",
        "darwin": "xcode-select --install",
        "windows": "choco install mingw",
    }
    require(c_compiler()[0], "a C compiler", hints[target_system()])
    if not (python_headers() / "Python.h").exists():
        raise PlatformError(
            f"Building taichi_go needs Python.h, which is not in {python_headers()}.\n"
            "Install it with: sudo apt-get install python3-dev"
        )
    if not (ROOT / "python/taichi_go/examples").is_dir():
        raise PlatformError("This clone lacks its symbolic links. Make it with: git clone -c core.symlinks=true")


@functools.cache
def target_system() -> str:
    return run(["go", "env", "GOOS"])


@functools.cache
def c_compiler() -> list[str]:
    """The one that cgo uses, which on Windows is MinGW's and never Microsoft's."""
    return [word.strip("\"'") for word in shlex.split(run(["go", "env", "CC"]), posix=False)]


def python_headers() -> Path:
    if prefix := os.environ.get("TI_TARGET_PYTHON"):
        return next((header.parent for header in Path(prefix).glob("include/**/Python.h")), Path(prefix, "include"))
    return Path(sysconfig.get_path("include"))


def python_flags() -> tuple[list[str], list[str]]:
    """The flags that compile and link an extension. Where it can, it finds Python's symbols in the process."""
    compiling = [f"-I{python_headers().as_posix()}"]
    if target_system() == "windows":
        prefix = Path(os.environ.get("TI_TARGET_PYTHON", sys.base_prefix))
        library = max(prefix.glob("python3*.dll"), key=lambda path: len(path.name))  # not the stable ABI's python3.dll
        # MinGW's own libraries are linked in, since users do not have them.
        return [*compiling, "-DMS_WIN64="], [f"-L{prefix.as_posix()}/libs", f"-l{library.stem}", "-static"]
    return compiling, ["-Wl,-undefined,dynamic_lookup"] if target_system() == "darwin" else []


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

    def __init__(self, product: Path, sources: list[Path], *settings: object) -> None:
        digest = hashlib.sha256(repr((sys.version, settings)).encode())
        for path in [*sources, ROOT / "go.mod", ROOT / "setup.py"]:
            digest.update(path.name.encode() + path.read_bytes())
        self.digest = digest.hexdigest()
        self.product = product
        self.path = ROOT / "build" / f"{product.name}.stamp"

    def is_current(self) -> bool:
        return self.product.exists() and self.path.exists() and self.path.read_text() == self.digest

    def record(self) -> None:
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_text(self.digest)


def go_flags() -> str:
    return run(["go", "env", "GOFLAGS"]) + " -trimpath -buildvcs=false"


def rewrite(path: Path, pattern: str, replacement: str) -> None:
    path.write_text(re.sub(pattern, replacement, path.read_text("utf-8"), flags=re.MULTILINE), "utf-8")


def generate_bindings() -> None:
    """Has gopy write the cgo exports and the CPython module for the package `bindings`."""
    folder = ROOT / GENERATED
    stamp = Stamp(folder / "core.c", go_sources(["bindings"], "*.go"))
    if stamp.is_current():
        return
    shutil.rmtree(folder, ignore_errors=True)
    # The tools are built without go_flags, under which Go would compile them and its library a second time.
    gopy = run(["go", "tool", "-n", "gopy"], **THIS_MACHINE)
    options = ["-no-make", "-name=core", f"-output={GENERATED.as_posix()}", f"-vm={sys.executable}"]
    run([gopy, "gen", *options, "./bindings"], CGO_ENABLED="1", GOFLAGS=go_flags(), **THIS_MACHINE)
    run(["go", "tool", "goimports", "-w", str(folder / "core.go")], **THIS_MACHINE)
    # These are for the Python that runs gopy, and link libpython, which would tie the extension to one installation.
    rewrite(folder / "core.go", r"^#cgo (C|LD)FLAGS:.*\n", "")
    # A long has only 32 bits on Windows.
    rewrite(folder / "core.go", r"C\.long\(size\)", "C.Py_ssize_t(size)")
    # gopy never frees the string that stands for a lone error result.
    rewrite(
        folder / "build.py", r"^add_checked_function(?=\(mod, '\w+', retval\('char\*'\))", "add_checked_string_function"
    )
    # cgo's own header lets the C be compiled with the Go, in one pass.
    rewrite(folder / "build.py", r"core_go\.h", "_cgo_export.h")
    run([sys.executable, "build.py"], folder)
    # Windows exports only what is marked.
    rewrite(folder / "core.c", r"PyObject\* PyInit_##name", "PyMODINIT_FUNC PyInit_##name")
    stamp.record()


def write_cgo_flags() -> None:
    compiling, linking = (" ".join(f'"{flag}"' for flag in flags) for flags in python_flags())
    # gopy defines bool itself, which C23 forbids, and leans on conversions that newer compilers refuse.
    lenient = "-std=gnu17 -Wno-error -Wno-implicit-function-declaration -Wno-int-conversion"
    text = f'package main\n\n// #cgo CFLAGS: {lenient} {compiling}\n// #cgo LDFLAGS: {linking}\nimport "C"\n'
    (ROOT / GENERATED / "flags.go").write_text(text, encoding="utf-8")


def build_core(target: Path) -> None:
    stamp = Stamp(target, go_sources(GO_FOLDERS, "**/*"), c_compiler())
    if stamp.is_current():
        return
    generate_bindings()
    write_cgo_flags()
    target.parent.mkdir(parents=True, exist_ok=True)
    # The disk cache knows a build of the compiler by this.
    identity = f"{stamp.digest}-{run(['go', 'env', 'GOVERSION']).split()[0]}"
    link = f"-ldflags=-s -w -X {run(['go', 'list', './bindings'])}.identity={identity}"
    command = ["go", "build", "-buildmode=c-shared", link, "-o", str(target), f"./{GENERATED.as_posix()}"]
    run(command, CGO_ENABLED="1", GOFLAGS=go_flags())
    target.with_suffix(".h").unlink(missing_ok=True)
    stamp.record()


def native_files(pattern: str) -> list[Path]:
    foreign = {suffix for suffixes in SYSTEM_SUFFIXES.values() for suffix in suffixes}
    foreign -= set(SYSTEM_SUFFIXES[target_system()])
    found = (path.relative_to(ROOT) for folder in NATIVE_FOLDERS for path in (ROOT / folder).glob(pattern))
    return sorted(path for path in found if not path.stem.endswith(tuple(foreign)))


def build_native(target: Path) -> None:
    compiling, linking = python_flags()
    particular = {
        "linux": ["-fPIC", "-pthread", "-lm", "-ldl"],
        "darwin": [],
        # GCC keeps AVX registers in stack slots that it does not align on Windows.
        "windows": ["-Wa,-muse-unaligned-vector-move", "-lsynchronization"],
    }
    command = [
        *(*c_compiler(), "-shared", "-std=gnu11", "-O2", "-Wall", "-fwrapv", "-fvisibility=hidden"),
        *("-DNDEBUG", "-D_GNU_SOURCE", "-Illvmjit/rt", "-Illvmjit/system", *compiling),
        *map(str, native_files("*.c")),
        *(*linking, *particular[target_system()]),
        *shlex.split(" ".join(os.environ.get(name, "") for name in ("CPPFLAGS", "CFLAGS", "LDFLAGS"))),
    ]
    stamp = Stamp(target, [ROOT / path for path in native_files("*.[ch]")], command)
    if not stamp.is_current():
        target.parent.mkdir(parents=True, exist_ok=True)
        run([*command, "-o", str(target)])
        stamp.record()


BUILDERS = {"taichi_go._core": build_core, "taichi_go._native": build_native}


class BuildExtensions(build_ext):
    def run(self) -> None:
        check_toolchain()
        super().run()

    def build_extension(self, extension: Extension) -> None:
        BUILDERS[extension.name](Path(self.get_ext_fullpath(extension.name)).resolve())


setup(cmdclass={"build_ext": BuildExtensions}, ext_modules=[Extension(name, sources=[]) for name in BUILDERS])
