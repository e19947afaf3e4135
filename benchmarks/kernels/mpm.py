"""Steps of the moving-least-squares material point method on an elastic block, in two or three dimensions."""

import numpy as np
import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload

SHEAR, BULK, GRAVITY, WALL = 200.0, 300.0, 9.8, 3


@ti.func
def spline(distance):
    """Quadratic B-spline weights of the three nearest nodes on each axis."""
    return [(distance - 1.5) ** 2 / 2, 0.75 - (distance - 1) ** 2, (distance - 0.5) ** 2 / 2]


@ti.data_oriented
class Solid:
    """Particles of unit mass and density. Subclasses may lay the grid out differently."""

    def __init__(self, dimensions: int, particles: int, cells: int, dt: float = 5e-5) -> None:
        self.dimensions, self.cells, self.dt = dimensions, cells, dt
        self.position = ti.Vector.field(dimensions, ti.f32, shape=particles)
        self.velocity = ti.Vector.field(dimensions, ti.f32, shape=particles)
        self.affine = ti.Matrix.field(dimensions, dimensions, ti.f32, shape=particles)
        self.deformation = ti.Matrix.field(dimensions, dimensions, ti.f32, shape=particles)
        self.make_grid()

    def make_grid(self) -> None:
        self.node_velocity = ti.Vector.field(self.dimensions, ti.f32, shape=(self.cells,) * self.dimensions)
        self.node_mass = ti.field(ti.f32, shape=(self.cells,) * self.dimensions)

    @ti.kernel
    def clear_grid(self):
        for node in ti.grouped(self.node_mass):
            self.node_velocity[node] = ti.Vector.zero(ti.f32, self.dimensions)
            self.node_mass[node] = 0

    @ti.kernel
    def scatter(self):
        for p in self.position:
            identity = ti.Matrix.identity(ti.f32, self.dimensions)
            strain = (identity + self.dt * self.affine[p]) @ self.deformation[p]
            self.deformation[p] = strain
            stress = SHEAR * (strain @ strain.transpose() - identity) + BULK * ti.log(strain.determinant()) * identity
            push = self.affine[p] - 4 * self.dt * self.cells**2 * stress
            corner = int(self.position[p] * self.cells - 0.5)
            distance = self.position[p] * self.cells - corner
            weights = spline(distance)
            for hop in ti.static(ti.grouped(ti.ndrange(*(3,) * self.dimensions))):
                weight = 1.0
                for axis in ti.static(range(self.dimensions)):
                    weight *= weights[hop[axis]][axis]
                self.node_velocity[corner + hop] += weight * (self.velocity[p] + push @ (hop - distance) / self.cells)
                self.node_mass[corner + hop] += weight

    @ti.kernel
    def update_grid(self):
        for node in ti.grouped(self.node_mass):
            if self.node_mass[node] > 0:
                speed = self.node_velocity[node] / self.node_mass[node]
                speed.y -= self.dt * GRAVITY
                for axis in ti.static(range(self.dimensions)):
                    if (node[axis] < WALL and speed[axis] < 0) or (node[axis] >= self.cells - WALL and speed[axis] > 0):
                        speed[axis] = 0
                self.node_velocity[node] = speed

    @ti.kernel
    def gather(self):
        for p in self.position:
            corner = int(self.position[p] * self.cells - 0.5)
            distance = self.position[p] * self.cells - corner
            weights = spline(distance)
            speed = ti.Vector.zero(ti.f32, self.dimensions)
            gradient = ti.Matrix.zero(ti.f32, self.dimensions, self.dimensions)
            for hop in ti.static(ti.grouped(ti.ndrange(*(3,) * self.dimensions))):
                weight = 1.0
                for axis in ti.static(range(self.dimensions)):
                    weight *= weights[hop[axis]][axis]
                share = weight * self.node_velocity[corner + hop]
                speed += share
                gradient += 4 * self.cells * share.outer_product(hop - distance)
            self.velocity[p] = speed
            self.affine[p] = gradient
            self.position[p] += self.dt * speed

    def workload(self, start: np.ndarray, substeps: int) -> Workload:
        def step() -> None:
            for _ in range(substeps):
                self.clear_grid()
                self.scatter()
                self.update_grid()
                self.gather()

        def reset() -> None:
            self.position.from_numpy(start)
            self.velocity.from_numpy(np.sin(12 * np.roll(start, 1, axis=1)))
            self.affine.fill(0)
            self.deformation.from_numpy(np.tile(np.eye(self.dimensions, dtype=np.float32), (len(start), 1, 1)))

        state = (self.position, self.velocity, self.affine, self.deformation)
        return Workload(step, lambda: tuple(field.to_numpy() for field in state), reset)


def build(dimensions: int, particles: int, cells: int, substeps: int) -> Workload:
    return Solid(dimensions, particles, cells).workload(uniform((particles, dimensions), 0.25, 0.75), substeps)
