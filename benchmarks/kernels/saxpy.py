"""y = a x + y over arrays too large for the caches."""

import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload


def build(count: int) -> Workload:
    x, y = ti.field(ti.f32, shape=count), ti.field(ti.f32, shape=count)

    @ti.kernel
    def saxpy(a: ti.f32):
        for i in x:
            y[i] = a * x[i] + y[i]

    x.from_numpy(uniform(count))
    return Workload(lambda: saxpy(0.5), y.to_numpy, lambda: y.fill(1))
