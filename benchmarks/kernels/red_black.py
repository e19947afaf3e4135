"""Red-black Gauss-Seidel in place: a loop that reads the field it writes, kept apart by parity."""

import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload

SIZE, SWEEPS = 1024, 3


def build() -> Workload:
    pressure, source = (ti.field(ti.f32, shape=(SIZE, SIZE)) for _ in range(2))

    @ti.kernel
    def relax(colour: ti.i32):
        for i, j in ti.ndrange((1, SIZE - 1), (1, SIZE - 1)):
            if (i + j) % 2 == colour:
                around = pressure[i - 1, j] + pressure[i + 1, j] + pressure[i, j - 1] + pressure[i, j + 1]
                pressure[i, j] = 0.25 * (around - source[i, j])

    def step() -> None:
        for _ in range(SWEEPS):
            relax(0)
            relax(1)

    source.from_numpy(uniform((SIZE, SIZE), -0.1, 0.1, seed=1))
    return Workload(step, pressure.to_numpy, lambda: pressure.from_numpy(uniform((SIZE, SIZE))))
