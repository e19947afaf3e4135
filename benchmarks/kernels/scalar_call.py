"""Calls of a kernel with three scalar arguments and a scalar result."""

import taichi as ti

from benchmarks.workload import Workload


@ti.kernel
def blend(count: ti.i32, weight: ti.f32, base: ti.f32) -> ti.f32:
    return count * weight + base


def build(calls: int) -> Workload:
    def step() -> float:
        for count in range(calls):
            last = blend(count, 0.5, 2.0)
        return last

    return Workload(step, step)
