"""Shallow water on 40x40 cells, five small kernels a time step: the cost is mostly in launching them."""

import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload

SIZE, TIME_STEPS = 40, 100


@ti.data_oriented
class Pond:
    def __init__(self, size: int) -> None:
        self.size = size
        self.height, self.east, self.north, self.crest = (ti.field(ti.f32, shape=(size, size)) for _ in range(4))

    @ti.kernel
    def accelerate(self, dt: ti.f32):
        for i, j in ti.ndrange((1, self.size), (1, self.size)):
            self.east[i, j] -= dt * (self.height[i, j] - self.height[i - 1, j])
            self.north[i, j] -= dt * (self.height[i, j] - self.height[i, j - 1])

    @ti.kernel
    def damp(self, keep: ti.f32):
        for i, j in self.east:
            self.east[i, j] *= keep
            self.north[i, j] *= keep

    @ti.kernel
    def close_banks(self):
        for k in range(self.size):
            self.east[self.size - 1, k] = 0
            self.north[k, self.size - 1] = 0

    @ti.kernel
    def flow(self, dt: ti.f32):
        for i, j in ti.ndrange(self.size - 1, self.size - 1):
            self.height[i, j] -= dt * (self.east[i + 1, j] - self.east[i, j] + self.north[i, j + 1] - self.north[i, j])

    @ti.kernel
    def record_crests(self):
        for i, j in self.crest:
            self.crest[i, j] = ti.max(self.crest[i, j], self.height[i, j])


def build() -> Workload:
    pond = Pond(SIZE)

    def step() -> None:
        for _ in range(TIME_STEPS):
            pond.accelerate(0.1)
            pond.damp(0.9999)
            pond.close_banks()
            pond.flow(0.1)
            pond.record_crests()

    def reset() -> None:
        pond.height.from_numpy(uniform((SIZE, SIZE)))
        for field in (pond.east, pond.north, pond.crest):
            field.fill(0)

    return Workload(step, lambda: (pond.height.to_numpy(), pond.crest.to_numpy()), reset)
