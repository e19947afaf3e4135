"""`exp`, `sin` and `log` of every element of an array."""

import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload

COUNT = 1 << 21


def build() -> Workload:
    time, signal = ti.field(ti.f32, shape=COUNT), ti.field(ti.f32, shape=COUNT)

    @ti.kernel
    def evaluate():
        for i in time:
            t = time[i]
            signal[i] = ti.log(1 + t) + ti.sin(3 * t) * ti.exp(-t)

    time.from_numpy(uniform(COUNT))
    return Workload(evaluate, signal.to_numpy)
