"""One statement unrolled many times, for compile time."""

import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.kernels._warm_up import load_compiler
from benchmarks.workload import Workload

COUNT = 256


def build(times: int) -> Workload:
    signal, filtered = ti.field(ti.f32, shape=COUNT + times), ti.field(ti.f32, shape=COUNT)

    @ti.kernel
    def convolve():
        for i in filtered:
            total = 0.0
            for k in ti.static(range(times)):
                total += signal[i + k] * (1 / (k + 1))
            filtered[i] = total

    signal.from_numpy(uniform(COUNT + times))
    load_compiler()
    return Workload(convolve, filtered.to_numpy)
