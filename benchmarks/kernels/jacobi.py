"""Jacobi sweeps for a Poisson problem, with a branch for the boundary."""

import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload

SIZE, PAIRS = 1024, 4


def build() -> Workload:
    front, back, source = (ti.field(ti.f32, shape=(SIZE, SIZE)) for _ in range(3))

    @ti.kernel
    def sweep(old: ti.template(), new: ti.template()):
        for i, j in old:
            if i == 0 or j == 0 or i == SIZE - 1 or j == SIZE - 1:
                new[i, j] = old[i, j]
            else:
                new[i, j] = 0.25 * (old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1] - source[i, j])

    def step() -> None:
        for _ in range(PAIRS):
            sweep(front, back)
            sweep(back, front)

    source.from_numpy(uniform((SIZE, SIZE), -0.1, 0.1, seed=1))
    return Workload(step, front.to_numpy, lambda: front.from_numpy(uniform((SIZE, SIZE))))
