"""How many processors and how much memory this process may really use, in a container too."""

import functools
import math
import os
from collections.abc import Iterator
from typing import NamedTuple

from taichi_go import _native, _system


def usable_cpus(root: str = "/") -> int:
    """Return the size of the affinity mask, or the tightest CPU quota of the process's control groups if lower."""
    quotas = [math.ceil(quota) for folder in _group_folders(root, "cpu") if (quota := _quota(folder))]
    return min([_system.allowed_cpus(), *quotas])


def memory_limit(root: str = "/") -> int:
    """Return the bytes of memory and swap of the machine, or the tightest limit of the control groups if lower."""
    return min(limit.size for limit in _memory_limits(root))


def spare_memory(root: str = "/") -> int:
    """Like `memory_limit`, less what each limiting group holds now and cannot drop."""
    return max(0, min(limit.size - _held(limit.folder) for limit in _memory_limits(root)))


class _MemoryLimit(NamedTuple):
    size: int
    folder: str | None  # of its control group


@functools.cache
def _memory_limits(root: str) -> list[_MemoryLimit]:
    machine = _table(os.path.join(root, "proc/meminfo"))
    swap = machine.get("SwapTotal:", 0) << 10
    whole = (machine.get("MemTotal:", _native.MACHINE_BYTES >> 10) << 10) + swap
    groups = [(_group_limit(folder, swap), folder) for folder in _group_folders(root, "memory")]
    return [_MemoryLimit(whole, None), *(_MemoryLimit(int(size), folder) for size, folder in groups if size < whole)]


def _group_limit(folder: str, swap: int) -> float:
    """Version 2 limits memory and swap apart. Version 1 limits memory and their sum, and knows of hidden ancestors."""
    inherited = _table(f"{folder}/memory.stat")
    return min(
        _number(f"{folder}/memory.max") + min(swap, _number(f"{folder}/memory.swap.max")),
        _number(f"{folder}/memory.limit_in_bytes") + swap,
        _number(f"{folder}/memory.memsw.limit_in_bytes"),
        inherited.get("hierarchical_memory_limit", math.inf) + swap,
        inherited.get("hierarchical_memsw_limit", math.inf),
    )


def _held(folder: str | None) -> int:
    """Cached files do not count, since the system drops them to make room."""
    usage = _table(f"{folder}/memory.stat") if folder else {}
    return sum(usage.get(name, 0) for name in (("anon", "shmem") if "anon" in usage else ("total_rss", "total_shmem")))


def _group_folders(root: str, controller: str) -> Iterator[str]:
    """Yield the folder of each group that has a controller, and those of its ancestors, whose limits apply too."""
    for line in _read(os.path.join(root, "proc/self/cgroup")).splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        names = [name for name in path.split("/") if name]
        for depth in range(len(names) + 1):
            yield os.path.join(root, "sys/fs/cgroup", controllers, *names[:depth])


def _quota(folder: str) -> float | None:
    """Return a group's quota in processors. Version 2 keeps it in one file, version 1 in two."""
    words = _read(f"{folder}/cpu.max").split()
    words = words or [_read(f"{folder}/cpu.cfs_quota_us"), _read(f"{folder}/cpu.cfs_period_us")]
    if len(words) == 2 and all(word.isdigit() and int(word) for word in words):
        return int(words[0]) / int(words[1])
    return None


def _number(path: str) -> float:
    return int(text) if (text := _read(path)).isdigit() else math.inf


def _table(path: str) -> dict[str, int]:
    rows = (line.split() for line in _read(path).splitlines())
    return {row[0]: int(row[1]) for row in rows if len(row) > 1 and row[1].isdigit()}


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read().strip()
    except OSError:
        return ""
