"""Counts the steps until a hailstone sequence drops below its start: one for half of them, hundreds for a few."""

import taichi as ti

from benchmarks.workload import Workload

STARTS = 600_000
steps = ti.field(ti.i32, STARTS)


@ti.kernel
def count():
    for i in steps:
        start = ti.i64(i + 2)
        n, steps[i] = start, 0
        while n >= start:
            n = 3 * n + 1 if n % 2 else n // 2
            steps[i] += 1


def build() -> Workload:
    return Workload(count, steps.to_numpy)
