"""Pushes overlapping discs apart. Each looks through the lists of nine cells, which are short and of uneven length."""

import taichi as ti

from benchmarks.inputs import sorted_discs
from benchmarks.workload import Workload

DISCS, CELLS = 60_000, 120
centre, push = ti.Vector.field(2, ti.f32, DISCS), ti.Vector.field(2, ti.f32, DISCS)
start = ti.field(ti.i32, CELLS * CELLS + 1)


@ti.kernel
def collide():
    for i in centre:
        home = int(centre[i])
        push[i] = ti.Vector([0.0, 0.0])
        for dx, dy in ti.ndrange((-1, 2), (-1, 2)):
            if 0 <= home.x + dx < CELLS and 0 <= home.y + dy < CELLS:
                cell = (home.x + dx) * CELLS + home.y + dy
                for j in range(start[cell], start[cell + 1]):
                    if j != i and (centre[i] - centre[j]).norm() < 1:
                        gap = centre[i] - centre[j]
                        push[i] += gap * (1 - gap.norm())


def build() -> Workload:
    for field, values in zip((centre, start), sorted_discs(DISCS, CELLS)):
        field.from_numpy(values)
    return Workload(collide, push.to_numpy)
