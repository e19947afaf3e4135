"""One gradient step on the rest lengths of a net of springs, through a tape of 2,049 launches."""

import numpy as np
import taichi as ti

from benchmarks.workload import Workload

SIDE, STEPS, DT, STIFFNESS, DAMPING = 6, 1024, 2e-3, 400.0, 0.995
MASSES = SIDE * SIDE


def build() -> Workload:
    start = np.array([divmod(m, SIDE) for m in range(MASSES)], np.float32) * np.float32(0.1)
    lengths = np.linalg.norm(start[:, None] - start, axis=-1)
    pairs = np.argwhere(np.triu((lengths > 0) & (lengths < 0.15))).astype(np.int32)

    ends = ti.Vector.field(2, ti.i32, shape=len(pairs))
    rest = ti.field(ti.f32, shape=len(pairs), needs_grad=True)
    position, velocity, force = (
        ti.Vector.field(2, ti.f32, shape=(STEPS + 1, MASSES), needs_grad=True) for _ in range(3)
    )
    loss = ti.field(ti.f32, shape=(), needs_grad=True)

    @ti.kernel
    def pull(t: ti.i32):
        for s in ends:
            a, b = ends[s]
            apart = position[t, b] - position[t, a]
            length = apart.norm()
            tension = STIFFNESS * (length - rest[s]) * apart / length
            force[t, a] += tension
            force[t, b] -= tension

    @ti.kernel
    def advance(t: ti.i32):
        for m in range(MASSES):
            speed = DAMPING * velocity[t, m] + DT * (force[t, m] + ti.Vector([0.0, -1.0]))
            if m < SIDE:
                speed = ti.Vector([0.0, 0.0])
            velocity[t + 1, m] = speed
            position[t + 1, m] = position[t, m] + DT * speed

    @ti.kernel
    def measure():
        for m in range(MASSES):
            loss[None] += (position[STEPS, m] - position[0, m]).norm_sqr()

    @ti.kernel
    def descend():
        for s in rest:
            rest[s] -= 1e-4 * rest.grad[s]

    def step() -> None:
        force.fill(0)
        with ti.ad.Tape(loss):
            for t in range(STEPS):
                pull(t)
                advance(t)
            measure()
        descend()

    ends.from_numpy(pairs)
    position.from_numpy(np.tile(start, (STEPS + 1, 1, 1)))
    relaxed = lengths[pairs[:, 0], pairs[:, 1]]
    return Workload(step, lambda: (loss[None], rest.grad.to_numpy()), lambda: rest.from_numpy(relaxed))
