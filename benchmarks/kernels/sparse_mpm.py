"""The material point method on a sparse 4096x4096 grid that is cleared every step."""

import math

import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.kernels.mpm import Solid
from benchmarks.workload import Workload

CELLS, PARTICLES, PARTICLES_PER_CELL = 4096, 20_000, 4


@ti.data_oriented
class SparseSolid(Solid):
    def make_grid(self) -> None:
        self.node_velocity, self.node_mass = ti.Vector.field(2, ti.f32), ti.field(ti.f32)
        self.blocks = ti.root.pointer(ti.ij, CELLS // 128).pointer(ti.ij, 16)
        self.blocks.dense(ti.ij, 8).place(self.node_velocity, self.node_mass)

    def clear_grid(self) -> None:
        self.blocks.deactivate_all()


def build(scale: int) -> Workload:
    particles = PARTICLES * scale
    side = math.sqrt(particles / PARTICLES_PER_CELL) / CELLS
    solid = SparseSolid(2, particles, CELLS, dt=2e-6)
    return solid.workload(uniform((particles, 2), 0.4, 0.4 + side), substeps=1)
