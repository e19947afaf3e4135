"""The largest element of an array too large for the caches."""

import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload


def build(count: int) -> Workload:
    x = ti.field(ti.f32, shape=count)

    @ti.kernel
    def largest() -> ti.f32:
        best = x[0]
        for i in x:
            ti.atomic_max(best, x[i])
        return best

    x.from_numpy(uniform(count))
    # One clear winner, or any part of the array would give nearly the same answer.
    x[count - count // 7] = 2
    return Workload(largest, largest)
