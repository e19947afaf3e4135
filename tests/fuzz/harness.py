"""What scripts call as they run. A script that stands alone starts with a copy of this file."""

import contextlib
import ctypes
import io
import math  # noqa: F401 (scripts call it)
import mmap
import sys
import threading
import time
from math import inf, nan  # noqa: F401 (scripts spell numbers as repr does)

import numpy as np


def _make_read_only(address):
    page = ctypes.c_void_p(address), ctypes.c_size_t(mmap.PAGESIZE)
    if sys.platform == "win32":
        assert ctypes.windll.kernel32.VirtualProtect(*page, 2, ctypes.byref(ctypes.c_ulong()))  # PAGE_READONLY
    else:
        assert _libc.mprotect(*page, mmap.PROT_READ) == 0


_libc = None if sys.platform == "win32" else ctypes.CDLL(None)


def guarded(data, written, end):
    """A copy of `data` whose pages are read-only unless they hold a `written` cell; None leaves all writable.

    A page ends just before the "first" written cell or just after the "last". So a store that puts back the value of
    a cell beyond it crashes, where no comparison could have seen it.
    """
    if written is None:
        return data.copy()
    edge = min(written, default=0) if end == "first" else max(written, default=-1) + 1
    start = -edge * data.itemsize % mmap.PAGESIZE
    pages = mmap.mmap(-1, start + data.nbytes)
    copy = np.frombuffer(pages, data.dtype, data.size, start)
    copy[:] = data
    writable = {(start + cell * data.itemsize) // mmap.PAGESIZE for cell in written}
    for page, offset in enumerate(range(0, len(pages), mmap.PAGESIZE)):
        if page not in writable:
            _make_read_only(copy.ctypes.data - start + offset)
    return copy


def window(memory, start, shape, strides):
    """An array on `memory`. `start` and `strides` count cells."""
    size = memory.itemsize
    return np.ndarray(shape, memory.dtype, memory, start * size, [stride * size for stride in strides])


class Setting:
    """A template argument that counts by its value, which can change."""

    value = 0

    def __eq__(self, other):
        return self.value == other.value

    def __hash__(self):
        return hash(self.value)


class Contexts:
    """Launches a kernel through one context for each `instance`, and sets only the arguments that are new to it."""

    def __init__(self, kernel):
        self._kernel, self._contexts = kernel, {}

    def launch(self, instance, arguments, templates):
        if instance not in self._contexts:
            compiled = self._kernel.compile(*arguments, *templates)
            self._contexts[instance] = compiled, compiled.make_launch_context(), {}
        compiled, context, bound = self._contexts[instance]

        def bind_and_launch():
            for number, argument in enumerate(arguments):
                if bound.get(number) is not argument:
                    setters = {int: context.set_arg_int, float: context.set_arg_float}
                    setters.get(type(argument), context.set_arg_ndarray)(number, argument)
                    bound[number] = argument
            return compiled(context)

        # A context may refuse an array that has changed since it was set, rather than follow it.
        with contextlib.suppress(ValueError, RuntimeError):
            return bind_and_launch()
        bound.clear()
        return bind_and_launch()


def outcome(name, launch, *arguments):
    """The result of a launch, the error that stopped it, and what it printed."""
    result, error = None, ""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        try:
            result = launch(*arguments)
        except (ZeroDivisionError, AssertionError, ValueError) as stop:
            error = type(stop).__name__
            print(f"{name} raised {error}: {stop}", file=sys.stderr)
    # Under debug=True there are notices of overflow too.
    lines = [line for line in output.getvalue().splitlines() if line.startswith("#")]
    return {
        f"error of {name}": error,
        name: result,
        f"output of {name}": lines,
        f"sorted output of {name}": sorted(lines),
    }


def side_by_side(launch, threads, repeats, watched):
    """Launches on several threads, while this one counts in each (array, cells) of `watched`.

    The count is taken off afterwards, which leaves a cell as it was unless a kernel has stored to it.
    """
    workers = [threading.Thread(target=lambda: [launch() for _ in range(repeats)]) for _ in range(threads)]
    for worker in workers:
        worker.start()
    rounds = 0
    while any(worker.is_alive() for worker in workers):
        for array, cells in watched:
            array[cells] += 1
        rounds += 1
        time.sleep(1e-5)
    for array, cells in watched:
        array[cells] -= np.array(rounds).astype(array.dtype)


def mismatch(expected, results):
    """The first of the `expected` results that is wrong, in words; or None. NaN is equal to NaN."""
    for name, value in expected.items():
        right, given = np.asarray(value), np.asarray(results[name])
        if right.shape != given.shape:
            return f"{name} has shape {given.shape}, not {right.shape}"
        wrong = np.argwhere(np.atleast_1d((right != given) & ((right == right) | (given == given))))
        if len(wrong):
            at = tuple(wrong[0].tolist())[: right.ndim]
            values = f"{given.item(at)!r}, not {right.item(at)!r}"
            return f"{name}{list(at) or ''} is {values}; {len(wrong)} differ"
    return None
