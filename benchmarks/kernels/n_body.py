"""Gravity between all pairs of bodies: an inner loop that every iteration runs alike."""

import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload

BODIES = 3072


def build() -> Workload:
    position = ti.Vector.field(3, ti.f32, shape=BODIES)
    acceleration = ti.Vector.field(3, ti.f32, shape=BODIES)

    @ti.kernel
    def attract():
        for body in position:
            pull = ti.Vector([0.0, 0.0, 0.0])
            for other in range(BODIES):
                apart = position[other] - position[body]
                pull += apart * (1 / apart.norm(1e-3) ** 3)
            acceleration[body] = pull

    position.from_numpy(uniform((BODIES, 3)))
    return Workload(attract, acceleration.to_numpy)
