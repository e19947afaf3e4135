"""D2Q9 lattice Boltzmann on a periodic grid, with the nine populations in a vector field."""

import numpy as np
import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload

SIZE, RELAXATION = 500, 1.2
DIRECTIONS = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)]
WEIGHTS = [4 / 9 / 4 ** (abs(dx) + abs(dy)) for dx, dy in DIRECTIONS]


def build() -> Workload:
    front, back = (ti.Vector.field(9, ti.f32, shape=(SIZE, SIZE)) for _ in range(2))
    velocity = ti.Vector.field(2, ti.f32, shape=(SIZE, SIZE))

    @ti.kernel
    def stream_and_collide(old: ti.template(), new: ti.template()):
        for i, j in old:
            arrived = ti.Vector.zero(ti.f32, 9)
            momentum = ti.Vector([0.0, 0.0])
            for k in ti.static(range(9)):
                arrived[k] = old[(i - DIRECTIONS[k][0]) % SIZE, (j - DIRECTIONS[k][1]) % SIZE][k]
                momentum += arrived[k] * ti.Vector(DIRECTIONS[k])
            density = arrived.sum()
            flow = momentum / density
            velocity[i, j] = flow
            for k in ti.static(range(9)):
                along = flow.dot(ti.Vector(DIRECTIONS[k]))
                balance = WEIGHTS[k] * density * (1 + 3 * along + 4.5 * along * along - 1.5 * flow.norm_sqr())
                new[i, j][k] = arrived[k] + RELAXATION * (balance - arrived[k])

    def step() -> None:
        stream_and_collide(front, back)
        stream_and_collide(back, front)

    def reset() -> None:
        front.from_numpy(uniform((SIZE, SIZE, 9), 0.9, 1.1) * np.array(WEIGHTS, np.float32))

    return Workload(step, lambda: (front.to_numpy(), velocity.to_numpy()), reset)
