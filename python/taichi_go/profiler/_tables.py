"""Queries and printed tables of what has been recorded."""

import os
from typing import NamedTuple

from taichi_go import _logging, _runtime
from taichi_go._data.tree import live_trees
from taichi_go._launch import timings


class KernelTimes(NamedTuple):
    """How often a kernel was launched, and how many milliseconds a launch took."""

    counter: int
    min: float
    max: float
    avg: float


def _is_on() -> bool:
    if not _runtime.config().kernel_profiler:
        _logging.warn("The kernel profiler is off. Turn it on with ti.init(kernel_profiler=True).")
    return _runtime.config().kernel_profiler


def query_kernel_profiler_info(name: str) -> KernelTimes:
    """Returns the times of the kernel with this `__name__`. Its gradient is recorded as `name + ".grad"`."""
    totals = timings.totals.get(name) if _is_on() else None
    if totals is None:
        return KernelTimes(0, 0.0, 0.0, 0.0)
    return KernelTimes(totals.count, totals.least * 1e3, totals.most * 1e3, totals.total / totals.count * 1e3)


def get_kernel_profiler_total_time() -> float:
    """Returns the seconds that all recorded launches took."""
    return sum(totals.total for totals in list(timings.totals.values())) if _is_on() else 0.0


def clear_kernel_profiler_info() -> None:
    """Forgets the launches recorded so far."""
    timings.clear()


def print_kernel_profiler_info(mode: str = "count") -> None:
    """Prints a row for each kernel, the dearest first.

    The mode "loops" prints one for each top-level loop, and "trace" one for each of the last 100,000 launches.
    """
    if mode not in ("count", "loops", "trace"):
        raise ValueError(f"mode must be 'count', 'loops' or 'trace', not {mode!r}")
    if not _is_on():
        return
    total = get_kernel_profiler_total_time()
    if mode == "trace":
        print(f"{'ms':>12}  kernel")
        for name, seconds in list(timings.trace):
            print(f"{seconds * 1e3:12.3f}  {name}")
    elif mode == "loops":
        _print_loops(total)
    else:
        print(f"{'share':>7} {'total s':>10} {'count':>9} {'min ms':>10} {'avg ms':>10} {'max ms':>10}  kernel")
        for name, totals in sorted(timings.totals.items(), key=lambda item: -item[1].total):
            times = query_kernel_profiler_info(name)
            share = totals.total / total if total else 0.0
            print(
                f"{share:7.1%} {totals.total:10.3f} {times.counter:9} "
                f"{times.min:10.3f} {times.avg:10.3f} {times.max:10.3f}  {name}"
            )
    print(f"Total: {total:.3f} s")


def _print_loops(total: float) -> None:
    print(f"{'share':>7} {'total s':>10} {'ms/launch':>10} {'threads':>8} {'lanes':>6}  loop")
    for (name, file, line), loop in sorted(timings.loops.items(), key=lambda item: -item[1].total):
        if kernel := timings.totals.get(name):
            share = loop.total / total if total else 0.0
            print(
                f"{share:7.1%} {loop.total:10.3f} {loop.total / kernel.count * 1e3:10.3f} "
                f"{loop.threads:8} {loop.lanes:6}  {os.path.basename(file)}:{line} in {name}"
            )


def print_scoped_profiler_info() -> None:
    """Prints the seconds spent compiling each kernel, in the front end and in the back end."""
    print(f"{'front end s':>12} {'back end s':>12}  kernel")
    for name in dict.fromkeys(name for name, _ in list(timings.compiling)):
        print(f"{timings.compiling[name, 'front end']:12.3f} {timings.compiling[name, 'back end']:12.3f}  {name}")


def clear_scoped_profiler_info() -> None:
    """Forgets the compile times recorded so far."""
    timings.compiling.clear()


def print_memory_profiler_info() -> None:
    """Prints the size of each tree of fields whose layout is fixed, the largest first."""
    sizes = sorted((tree.report["size"] for tree in live_trees() if not tree.is_open), reverse=True)
    for size in sizes:
        print(f"{size:16,} bytes")
    print(f"{sum(sizes):16,} bytes in {len(sizes)} trees")
