"""Builds machine code from transformed programs, and frees it when nothing can run it any more."""

import contextlib
import ctypes
import os
import sys
from collections.abc import Iterator

from taichi_go import _extension, _forks, _native, _schema, _system
from taichi_go._config import Config
from taichi_go._extension import Handle
from taichi_go._launch import llvmlite
from taichi_go._messages import pack, unpack

_in_llvm = _forks.Lock()
_backend: Handle | None = None
_retired: list[Handle] = []


def build(program: Handle, variant: _schema.Variant, config: Config) -> tuple[Handle, _schema.Code]:
    """Returns loaded code, to be passed to `retire` in the end, and its table of entries and reports."""
    request: _schema.Build = {
        "variant": variant,
        "instruction_set": config.instruction_set,
        "cache_folder": os.fsencode(os.path.abspath(config.offline_cache_file_path)) if config.offline_cache else b"",
        "cache_bytes": min(int(config.offline_cache_max_size_of_files), sys.maxsize),
        "wants_symbols": config.perf_map,
    }
    with using() as backend:
        code = Handle("Code", program.call("Build", backend.number, pack(request)))
        # Only now, so that what the old code and the new have in common stays loaded.
        _free_retired()
    return code, unpack(code.call("Table"))


def show(program: Handle, variant: _schema.Variant, config: Config, view: str) -> str:
    """Returns one of the views that Go's `Program.Show` names."""
    with using() as backend:
        return program.call("Show", backend.number, pack(variant), config.instruction_set, view)


def retire(code: Handle) -> None:
    """Has the next build free some code. The garbage collector calls this, so it must not wait for a lock."""
    _retired.append(code)


def details(config: Config) -> _schema.Backend:
    """Returns what is known of LLVM and of the processor."""
    with using() as backend:
        return unpack(backend.call("Describe", config.instruction_set))


@contextlib.contextmanager
def using() -> Iterator[Handle]:
    """Yields Go's `Backend`, to one thread at a time."""
    global _backend
    # A forked child shares libLLVM's state with its parent, so no thread may be inside LLVM at a fork.
    with _in_llvm(), _forks.held_off():
        if _backend is None or _backend.is_stale:
            _backend = _open()
        yield _backend


def _open() -> Handle:
    named = os.environ.get("TI_LLVM_PATH", "")
    reasons = []
    if named != "llvmlite" and (named or _system.HAS_LIBLLVM):
        try:
            return _open_libllvm(named)
        except RuntimeError as error:
            reasons.append(str(error))
    if named in ("", "llvmlite"):
        try:
            channel = llvmlite.channel()
        except ImportError as error:
            reasons.append(str(error))
        else:
            return Handle("Backend", _extension.call("BorrowBackend", _native.HOST_ERRAND, id(channel)))
    remedy = f'run `pip install "{llvmlite.REQUIREMENT}"`' + (" and unset TI_LLVM_PATH" if named else "")
    if _system.HAS_LIBLLVM:
        remedy += ", or install libLLVM, as with `sudo apt-get install libllvm15`"
    raise RuntimeError(f"taichi_go needs LLVM: {remedy} ({'; '.join(reasons)}).")


def _open_libllvm(named: str) -> Handle:
    # Otherwise a system libLLVM brings in the system's libstdc++, which is too old for a conda Python's packages.
    with contextlib.suppress(OSError):
        ctypes.CDLL("libstdc++.so.6")
    bundled = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "_llvm")
    prefixes = [sys.base_prefix, os.environ.get("CONDA_PREFIX", "")]
    conda = [os.path.join(p, "lib") for p in prefixes if p and os.path.isdir(os.path.join(p, "conda-meta"))]
    search = _schema.Search(override=named, folders=tuple(dict.fromkeys([bundled, *conda])))
    return Handle("Backend", _extension.call("OpenBackend", pack(search)))


def _free_retired() -> None:
    while _retired:
        code = _retired.pop()
        if not code.is_stale:
            code.call("Release")
