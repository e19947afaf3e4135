"""A dam breaks over rings of jelly: the moving least squares material point method (Hu et al., 2018)."""

import numpy as np

import taichi_go as ti
import taichi_go.math as tm

ti.init()

CELLS = 96
WALL = 3
SUBSTEPS = 25
WATER, RING, RINGS = 7000, 900, 3

# Lengths are in cells and times in substeps; a particle has unit mass.
GRAVITY = 4e-5
BULK, SHEAR = 0.09, 0.012

Particle = ti.types.struct(x=tm.vec2, v=tm.vec2, affine=tm.mat2, strain=tm.mat2)
particles = Particle.field(shape=WATER + RING * RINGS)
grid = ti.Vector.field(3, float, (CELLS, CELLS))  # Momentum and mass; then velocity.


@ti.func
def spline(distance: float) -> float:
    d = ti.abs(distance)
    return ti.select(d < 0.5, 0.75 - d * d, 0.5 * (1.5 - d) ** 2)


@ti.kernel
def reset() -> None:
    for p in particles:
        x = tm.vec2(WALL + 30 * ti.random(), WALL + 58 * ti.random())
        if p >= WATER:
            ring = (p - WATER) // RING
            angle, radius = 2 * tm.pi * ti.random(), ti.sqrt(tm.mix(4.0**2, 8.0**2, ti.random()))
            x = tm.vec2(48 + 16 * ring, 30 + 22 * ring) + radius * tm.vec2(ti.cos(angle), ti.sin(angle))
        particles[p] = Particle(x=x, strain=tm.eye(2))


@ti.kernel
def substep() -> None:
    grid.fill(0)
    for p in particles:
        me = particles[p]
        strain = (tm.eye(2) + me.affine) @ me.strain
        volume = ti.max(strain.determinant(), 0.3)
        stress = tm.mat2(0)
        if p < WATER:  # Water forgets its shape, and does not pull.
            volume = ti.min(volume, 1)
            strain = tm.eye(2) * ti.sqrt(volume)
        else:
            stress = SHEAR * (strain @ strain.transpose() - tm.eye(2))
        stress += tm.eye(2) * BULK * ti.log(volume)
        particles[p].strain = strain
        corner = int(me.x - 0.5)
        for step in ti.static(ti.grouped(ti.ndrange(3, 3))):
            arm = corner + step - me.x
            grid[corner + step] += spline(arm.x) * spline(arm.y) * tm.vec3(me.v + (me.affine - 4 * stress) @ arm, 1)

    for node in ti.grouped(grid):
        v = grid[node].xy / ti.max(grid[node].z, 1e-12) - tm.vec2(0, GRAVITY)
        v = ti.select(node < WALL, ti.max(v, 0), v)
        grid[node].xy = ti.select(node > CELLS - WALL, ti.min(v, 0), v)

    for p in particles:
        x, v, affine = particles[p].x, tm.vec2(0), tm.mat2(0)
        corner = int(x - 0.5)
        for step in ti.static(ti.grouped(ti.ndrange(3, 3))):
            arm = corner + step - x
            share = spline(arm.x) * spline(arm.y) * grid[corner + step].xy
            v += share
            affine += 4 * share.outer_product(arm)
        particles[p].x, particles[p].v, particles[p].affine = tm.clamp(x + v, 1, CELLS - 2), v, affine


colors = np.repeat([0x3D9BE9, 0xFF6B57, 0xFFC94D, 0x7BDB8C], [WATER] + [RING] * RINGS)
gui = ti.GUI("MPM: press r to start again", 512, background_color=0x10151F)
reset()
while gui.running and not gui.is_pressed(gui.ESCAPE):
    if gui.is_pressed("r"):
        reset()
    for _ in range(SUBSTEPS):
        substep()
    gui.circles(particles.x.to_numpy() / CELLS, radius=2.2, color=colors)
    gui.show()
