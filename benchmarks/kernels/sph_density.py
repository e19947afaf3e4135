"""SPH density: particles claim slots in cell lists, then sum over the 27 cells around them."""

import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload

PARTICLES, CELLS, SLOTS = 30_000, 18, 32
REACH = 1 / CELLS


def build() -> Workload:
    position = ti.Vector.field(3, ti.f32, shape=PARTICLES)
    density = ti.field(ti.f32, shape=PARTICLES)
    population = ti.field(ti.i32, shape=(CELLS,) * 3)
    members = ti.field(ti.i32, shape=(CELLS, CELLS, CELLS, SLOTS))

    @ti.kernel
    def sort_into_cells():
        for cell in ti.grouped(population):
            population[cell] = 0
        for p in position:
            cell = int(position[p] * CELLS)
            members[cell, ti.atomic_add(population[cell], 1)] = p

    @ti.kernel
    def sum_density():
        for p in position:
            home = int(position[p] * CELLS)
            total = 0.0
            for hop in ti.grouped(ti.ndrange((-1, 2), (-1, 2), (-1, 2))):
                cell = home + hop
                if cell.min() >= 0 and cell.max() < CELLS:
                    for slot in range(population[cell]):
                        squared = (position[members[cell, slot]] - position[p]).norm_sqr()
                        if squared < REACH**2:
                            total += (1 - squared / REACH**2) ** 3
            density[p] = total

    def step() -> None:
        sort_into_cells()
        sum_density()

    position.from_numpy(uniform((PARTICLES, 3), 0, 0.9999))
    return Workload(step, density.to_numpy)
