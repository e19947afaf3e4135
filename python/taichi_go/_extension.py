"""Loads the Go extension on first use, and calls into it.

gopy's own Python wrappers are not used: they change directory on import, and release their handles into whichever
runtime was loaded first, which hangs a forked child.
"""

from __future__ import annotations

import atexit
import os
import threading
from importlib.machinery import EXTENSION_SUFFIXES, ExtensionFileLoader, ModuleSpec
from typing import Any

from . import _errors, _forks, _limits, _messages, _native, _system

# Go and LLVM abort the process when they cannot map memory, so each call first checks the limits of the process.
_RESERVED_BYTES = 1300 << 20  # by Go as it starts, and never written
_COMPILING_BYTES = 512 << 20  # for a thread's stacks and arenas, and the largest kernel that the front end accepts
_CALLING_BYTES = 72 << 20  # for one more of Go's arenas
_COMPILING_CALLS = {
    *("Transform", "OpenBackend", "BorrowBackend", "Program_Build", "Program_Show", "Program_Callback"),
    *("Export_AddKernel", "Export_Write"),
}
_ROOMY_BYTES = 8 << 30
_STARTING_THREADS = 6

generation = 0
"""Counts Go runtimes: a forked child leaves its parent's behind, with every handle into it."""

_module: Any = None
_loading = _forks.Lock()
_was_loaded = False


def core() -> Any:
    """Returns gopy's raw module, in which Go's `bindings.Name` is `bindings_Name`."""
    global _module
    if _module is None:
        with _loading(), _forks.held_off():
            if _module is None:
                _module = _load()
    return _module


def call(name: str, *arguments: Any) -> Any:
    """Calls Go's `bindings.<name>` and raises its error as the exception class that Go chose."""
    function = getattr(core(), "bindings_" + name)
    if name in _COMPILING_CALLS:
        _require_room(_COMPILING_BYTES, threads=2)
        core().bindings_FitThreads()
    else:
        _require_room(_CALLING_BYTES, threads=1)
    _native.borrow_faults()
    try:
        return function(*arguments)
    except RuntimeError as error:
        if type(error) is not RuntimeError:  # Such as a RecursionError, which is Python's own.
            raise
        failure = _errors.from_record(_messages.unpack(str(error)))
    finally:
        _native.return_faults()
    raise failure


class Handle:
    """Owns one Go object of the package `bindings`, given its type's name and the number that Go returned."""

    __slots__ = ("_generation", "_release", "_type_name", "number")

    def __init__(self, type_name: str, number: int) -> None:
        self._type_name = type_name
        self.number = number
        self._generation = generation
        self._release = core().DecRef
        core().IncRef(number)

    @property
    def is_stale(self) -> bool:
        """Whether the object stayed behind in the parent of this forked process."""
        return self._generation != generation

    def call(self, method: str, *arguments: Any) -> Any:
        """Calls a method of the Go object."""
        if self._generation != generation:
            raise _errors.TaichiRuntimeError(
                f"This {self._type_name} was made before the process forked; make a new one."
            )
        return call(f"{self._type_name}_{method}", self.number, *arguments)

    def __del__(self) -> None:
        if self._generation == generation:
            self._release(self.number)

    def __reduce__(self) -> Any:
        raise TypeError(f"A {self._type_name} belongs to one process and cannot be copied or pickled.")


def _load() -> Any:
    global _was_loaded
    _require_room(_COMPILING_BYTES, _STARTING_THREADS, _RESERVED_BYTES)
    _native.set_memory_limit(_limits.memory_limit())
    path, _was_loaded = _find_extension(), True
    # Go raises the limit on open files as it starts, which the host's child processes would inherit.
    with _system.keeping_the_limit_on_files():
        module = _import(path) if generation == 0 else _import_private_copy(path)
        _native.note_go_handler()
        module.bindings_GoVersion()
    return module


def _find_extension() -> str:
    stem = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_core")
    for suffix in EXTENSION_SUFFIXES:
        if os.path.exists(stem + suffix):
            return stem + suffix
    raise ImportError(f"The compiler {stem}{EXTENSION_SUFFIXES[0]} is not built. Run `pip install .` in the checkout.")


def _import(path: str) -> Any:
    loader = ExtensionFileLoader("taichi_go._core", path)
    return loader.create_module(ModuleSpec(loader.name, loader, origin=path))


def _import_private_copy(path: str) -> Any:
    """Starts a new Go runtime: the parent's has lost its threads, and dlopen would hand the same file back."""
    with _system.copy_of_library(path, generation) as copy:
        return _import(copy)


def _require_room(nbytes: int, threads: int, reserved: int = 0) -> None:
    addresses, writable = _native.room()
    nbytes += threads * _native.THREAD_STACK_BYTES
    if addresses < _ROOMY_BYTES:
        _native.economise_addresses()
    for needed, left, option in ((nbytes + reserved, addresses, "-v"), (nbytes, writable, "-d")):
        if needed > left:
            raise MemoryError(
                f"The compiler needs {needed >> 20} MB of address space (not of memory), but the limit of the process "
                f"leaves {left >> 20} MB. Raise it with `ulimit {option}`."
            )


def _leave_runtime_behind() -> None:
    global _module, _was_loaded, generation
    if _was_loaded:
        _module, _was_loaded = None, False
        generation += 1


_system.on_fork(after_in_child=_leave_runtime_behind)
_native.set_main_thread(threading.main_thread().ident)
atexit.register(_native.end_visits)
