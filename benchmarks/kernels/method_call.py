"""Calls of a data-oriented method that updates a field of 16 cells."""

import taichi as ti

from benchmarks.workload import Workload


@ti.data_oriented
class Gauges:
    def __init__(self) -> None:
        self.levels = ti.field(ti.f32, shape=16)

    @ti.kernel
    def top_up(self, amount: ti.f32):
        for i in self.levels:
            self.levels[i] += amount


def build(calls: int) -> Workload:
    gauges = Gauges()

    def step() -> None:
        for _ in range(calls):
            gauges.top_up(0.5)

    return Workload(step, gauges.levels.to_numpy, lambda: gauges.levels.fill(0))
