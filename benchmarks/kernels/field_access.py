"""Reads and writes of single elements from Python."""

import taichi as ti

from benchmarks.workload import Workload


def build(accesses: int) -> Workload:
    cells = ti.field(ti.f32, shape=accesses // 2 + 1)

    def step() -> None:
        for i in range(accesses // 2):
            cells[i + 1] = cells[i] + 1.0

    return Workload(step, cells.to_numpy)
