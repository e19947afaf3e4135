"""Records how long compiling took and, under `ti.init(kernel_profiler=True)`, how long each launch ran."""

import collections
import contextlib
import math
import time
from collections.abc import Callable, Iterator
from typing import Any

from taichi_go import _arch, _locations, _native, _runtime, _schema
from taichi_go._launch import notices
from taichi_go._launch.observers import Launch

_TRACE_LENGTH = 100_000


class Totals:
    """The launches of the kernels of one name, in seconds."""

    count: int = 0
    total: float = 0.0
    least: float = math.inf
    most: float = 0.0


totals: collections.defaultdict[str, Totals] = collections.defaultdict(Totals)
trace: collections.deque[tuple[str, float]] = collections.deque(maxlen=_TRACE_LENGTH)
"""The latest launches, in order."""


class LoopTotals:
    """The runs of one top-level loop: their seconds, and the most threads and lanes that any had."""

    total: float = 0.0
    threads: int = 1
    lanes: int = 1


loops: collections.defaultdict[tuple[str, str, int], LoopTotals] = collections.defaultdict(LoopTotals)
"""By kernel, file and line."""
compiling: collections.defaultdict[tuple[str, str], float] = collections.defaultdict(float)
"""Seconds, by kernel and stage."""


@contextlib.contextmanager
def stage(kernel_name: str, name: str) -> Iterator[None]:
    """Times a stage of compiling."""
    start = time.perf_counter()
    with notices.announced_if_slow(kernel_name, name):
        yield
    compiling[kernel_name, name] += time.perf_counter() - start


def record(launch: Launch, proceed: Callable[[Launch], Any]) -> Any:
    """The observer."""
    start = time.perf_counter()
    result = proceed(launch)
    is_compiled = _runtime.config().arch is not _arch.python
    name, seconds = launch.kernel._label, _native.last_duration() if is_compiled else time.perf_counter() - start
    kernel = totals[name]
    kernel.count += 1
    kernel.total += seconds
    kernel.least, kernel.most = min(kernel.least, seconds), max(kernel.most, seconds)
    trace.append((name, seconds))
    return result


def record_loop(kernel_name: str, site: _schema.Site, seconds: float, threads: int, lanes: int) -> None:
    """Adds one run of a loop."""
    site = _locations.users_site(site)
    loop = loops[kernel_name, site["file"], site["line"]]
    loop.total += seconds
    loop.threads, loop.lanes = max(loop.threads, threads), max(loop.lanes, lanes)


def clear() -> None:
    """Forgets every launch."""
    totals.clear()
    trace.clear()
    loops.clear()
