"""A wave whose two time levels share a field, and take turns by an argument."""

import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload

SIDE = 700
height = ti.field(ti.f32, (2, SIDE, SIDE))


@ti.kernel
def advance(step: ti.i32):
    for y, x in ti.ndrange((1, SIDE - 1), (1, SIDE - 1)):
        now = step % 2
        around = height[now, y - 1, x] + height[now, y + 1, x] + height[now, y, x - 1] + height[now, y, x + 1]
        height[(step + 1) % 2, y, x] = 0.25 * around + height[now, y, x] - height[(step + 1) % 2, y, x]


def build() -> Workload:
    start = uniform((2, SIDE, SIDE))
    return Workload(lambda: [advance(step) for step in range(4)], height.to_numpy, lambda: height.from_numpy(start))
