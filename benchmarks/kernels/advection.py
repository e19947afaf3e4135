"""Semi-Lagrangian advection of dye: midpoint back-tracing and bilinear samples at clamped indices."""

import numpy as np
import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload

SIZE = 768


@ti.func
def cell(grid: ti.template(), i, j):
    return grid[ti.math.clamp(i, 0, SIZE - 1), ti.math.clamp(j, 0, SIZE - 1)]


@ti.func
def sample(grid: ti.template(), at):
    corner = ti.floor(at, ti.i32)
    part = at - corner
    near = ti.math.mix(cell(grid, corner.x, corner.y), cell(grid, corner.x, corner.y + 1), part.y)
    far = ti.math.mix(cell(grid, corner.x + 1, corner.y), cell(grid, corner.x + 1, corner.y + 1), part.y)
    return ti.math.mix(near, far, part.x)


def build() -> Workload:
    wind = ti.Vector.field(2, ti.f32, shape=(SIZE, SIZE))
    dye, moved = (ti.Vector.field(3, ti.f32, shape=(SIZE, SIZE)) for _ in range(2))

    @ti.kernel
    def advect(dt: ti.f32):
        for i, j in dye:
            here = ti.Vector([i, j])
            midpoint = here - 0.5 * dt * wind[i, j]
            moved[i, j] = sample(dye, here - dt * sample(wind, midpoint))

    x, y = np.mgrid[:SIZE, :SIZE].astype(np.float32) * np.float32(2 * np.pi / SIZE)
    wind.from_numpy(np.stack([np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y)], axis=-1))
    dye.from_numpy(uniform((SIZE, SIZE, 3)))
    return Workload(lambda: advect(3.0), moved.to_numpy)
