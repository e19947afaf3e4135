"""How many processors this process may really use."""

import math
import os
from collections.abc import Iterator


def usable_cpus(cgroups: str = "/sys/fs/cgroup", membership: str = "/proc/self/cgroup") -> int:
    """Return the size of the affinity mask, or the tightest CPU quota of the process's control groups if lower."""
    quotas = [math.ceil(quota) for folder in _group_folders(cgroups, membership) if (quota := _quota(folder))]
    return min([len(os.sched_getaffinity(0)), *quotas])


def _group_folders(cgroups: str, membership: str) -> Iterator[str]:
    """Yield the folder of each group that limits the CPU, and those of its ancestors, whose quotas apply too."""
    for line in _read(membership).splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        names = [name for name in path.split("/") if name]
        for depth in range(len(names) + 1):
            yield os.path.join(cgroups, controllers, *names[:depth])


def _quota(folder: str) -> float | None:
    """Return a group's quota in processors. Version 2 keeps it in one file, version 1 in two."""
    words = _read(f"{folder}/cpu.max").split()
    words = words or [_read(f"{folder}/cpu.cfs_quota_us"), _read(f"{folder}/cpu.cfs_period_us")]
    if len(words) == 2 and all(word.isdigit() and int(word) for word in words):
        return int(words[0]) / int(words[1])
    return None


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read().strip()
    except OSError:
        return ""
