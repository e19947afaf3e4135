"""The dot product of two arrays too large for the caches."""

import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload


def build(count: int) -> Workload:
    x, y = ti.field(ti.f32, shape=count), ti.field(ti.f32, shape=count)

    @ti.kernel
    def dot() -> ti.f32:
        total = 0.0
        for i in x:
            total += x[i] * y[i]
        return total

    x.from_numpy(uniform(count, -1, 1, seed=1))
    y.from_numpy(uniform(count, -1, 1, seed=2))
    return Workload(dot, dot)
