"""The gradient of where an elastic block ends up by its starting velocities, through a tape of 1,051 launches."""

import numpy as np
import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.kernels.mpm import spline
from benchmarks.workload import Workload

PARTICLES, CELLS, STEPS, DT, SHEAR, BULK = 256, 24, 350, 5e-4, 20.0, 30.0


def build() -> Workload:
    history, grids = (STEPS + 1, PARTICLES), (STEPS, CELLS, CELLS)
    position, velocity = (ti.Vector.field(2, ti.f32, shape=history, needs_grad=True) for _ in range(2))
    affine, deformation = (ti.Matrix.field(2, 2, ti.f32, shape=history, needs_grad=True) for _ in range(2))
    node_momentum, node_velocity = (ti.Vector.field(2, ti.f32, shape=grids, needs_grad=True) for _ in range(2))
    node_mass = ti.field(ti.f32, shape=grids, needs_grad=True)
    loss = ti.field(ti.f32, shape=(), needs_grad=True)

    @ti.kernel
    def scatter(t: ti.i32):
        for p in range(PARTICLES):
            identity = ti.Matrix.identity(ti.f32, 2)
            strain = (identity + DT * affine[t, p]) @ deformation[t, p]
            deformation[t + 1, p] = strain
            stress = SHEAR * (strain @ strain.transpose() - identity) + BULK * ti.log(strain.determinant()) * identity
            push = affine[t, p] - 4 * DT * CELLS**2 * stress
            corner = int(position[t, p] * CELLS - 0.5)
            distance = position[t, p] * CELLS - corner
            weights = spline(distance)
            for a, b in ti.static(ti.ndrange(3, 3)):
                hop = ti.Vector([a, b])
                weight = weights[a].x * weights[b].y
                node_momentum[t, corner + hop] += weight * (velocity[t, p] + push @ (hop - distance) / CELLS)
                node_mass[t, corner + hop] += weight

    @ti.kernel
    def update_grid(t: ti.i32):
        for i, j in ti.ndrange(CELLS, CELLS):
            node_velocity[t, i, j] = node_momentum[t, i, j] / (node_mass[t, i, j] + 1e-4) - ti.Vector([0.0, DT])

    @ti.kernel
    def gather(t: ti.i32):
        for p in range(PARTICLES):
            corner = int(position[t, p] * CELLS - 0.5)
            distance = position[t, p] * CELLS - corner
            weights = spline(distance)
            speed = ti.Vector.zero(ti.f32, 2)
            gradient = ti.Matrix.zero(ti.f32, 2, 2)
            for a, b in ti.static(ti.ndrange(3, 3)):
                hop = ti.Vector([a, b])
                share = weights[a].x * weights[b].y * node_velocity[t, corner + hop]
                speed += share
                gradient += 4 * CELLS * share.outer_product(hop - distance)
            velocity[t + 1, p] = speed
            affine[t + 1, p] = gradient
            position[t + 1, p] = position[t, p] + DT * speed

    @ti.kernel
    def measure():
        for p in range(PARTICLES):
            loss[None] += (position[STEPS, p] - ti.Vector([0.7, 0.6])).norm_sqr()

    def step() -> None:
        node_momentum.fill(0)
        node_mass.fill(0)
        with ti.ad.Tape(loss):
            for t in range(STEPS):
                scatter(t)
                update_grid(t)
                gather(t)
            measure()

    start = np.tile(uniform((PARTICLES, 2), 0.35, 0.65), (STEPS + 1, 1, 1))
    position.from_numpy(start)
    velocity.from_numpy(np.sin(12 * start[..., ::-1]) / 2)
    deformation.from_numpy(np.tile(np.eye(2, dtype=np.float32), (*history, 1, 1)))
    return Workload(step, lambda: (loss[None], velocity.grad.to_numpy()[0]))
