"""Builds machine code from transformed programs, and frees it when nothing can run it any more."""

import contextlib
import ctypes
import json
import os
import sys
from collections.abc import Iterator
from typing import Any

from taichi_go import _extension, _forks
from taichi_go._config import Config
from taichi_go._extension import Handle
from taichi_go._frontend import locations

_in_llvm = _forks.Lock()
_backend: Handle | None = None
_retired: list[Handle] = []


def build(program: Handle, variant: str, config: Config) -> tuple[Handle, dict[str, Any]]:
    """Returns loaded code, to be passed to `retire` in the end, and its table of entries and reports."""
    folder = os.path.abspath(config.offline_cache_file_path) if config.offline_cache else ""
    if not _is_text(folder):
        folder = ""
    with _using_backend() as backend:
        limit = min(config.offline_cache_max_size_of_files, sys.maxsize)
        code = Handle("Code", program.call("Build", backend.number, variant, folder, limit))
        # Only now, so that what the old code and the new have in common stays loaded.
        _free_retired()
    return code, json.loads(code.call("Table"))


def show(program: Handle, variant: str, view: str) -> str:
    """Returns one of the views that Go's `Program.Show` names."""
    with _using_backend() as backend:
        return program.call("Show", backend.number, variant, view)


def retire(code: Handle) -> None:
    """Has the next build free some code. The garbage collector calls this, so it must not wait for a lock."""
    _retired.append(code)


def details() -> dict[str, Any]:
    """Returns LLVM's `path` and `version`, and the processor's `triple`, `cpu`, `features` and `vector_bytes`."""
    with _using_backend() as backend:
        return json.loads(backend.call("Describe"))


@contextlib.contextmanager
def _using_backend() -> Iterator[Handle]:
    global _backend
    # A forked child shares libLLVM's state with its parent, so no thread may be inside LLVM at a fork.
    with _in_llvm(), _forks.held_off():
        if _backend is None or _backend.is_stale:
            _backend = _open()
        try:
            yield _backend
        except RuntimeError as error:
            if site := getattr(error, "site", None):
                raise RuntimeError(locations.format(site) + str(error)) from None
            raise


def _open() -> Handle:
    # Otherwise a system libLLVM brings in the system's libstdc++, which is too old for a conda Python's packages.
    with contextlib.suppress(OSError):
        ctypes.CDLL("libstdc++.so.6")
    bundled = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "_llvm")
    prefixes = [sys.base_prefix, os.environ.get("CONDA_PREFIX", "")]
    conda = [os.path.join(p, "lib") for p in prefixes if p and os.path.isdir(os.path.join(p, "conda-meta"))]
    search = {"override": os.environ.get("TI_LLVM_PATH", ""), "folders": list(dict.fromkeys([bundled, *conda]))}
    return Handle("Backend", _extension.call("OpenBackend", json.dumps(search)))


def _free_retired() -> None:
    while _retired:
        code = _retired.pop()
        if not code.is_stale:
            code.call("Release")


def _is_text(path: str) -> bool:
    """Tells whether a path can cross to Go: one with bytes that are not UTF-8 cannot."""
    return "\0" not in path and path.encode(errors="replace").decode() == path
