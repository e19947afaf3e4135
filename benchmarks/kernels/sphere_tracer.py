"""Sphere tracing of a ball, a ring and a floor: a `for` loop that each ray leaves at its own time."""

import taichi as ti

from benchmarks.workload import Workload

SIZE = 384


@ti.func
def clearance(p):
    ball = p.norm() - 1.0
    ring = ti.Vector([p.xz.norm() - 1.4, p.y]).norm() - 0.2
    return ti.min(ball, ring, p.y + 1.0)


def build() -> Workload:
    depth = ti.field(ti.f32, shape=(SIZE, SIZE))

    @ti.kernel
    def trace():
        for x, y in depth:
            eye = ti.Vector([0.0, 0.0, -3.0])
            ray = ti.Vector([x / SIZE - 0.5, y / SIZE - 0.5, 1.0]).normalized()
            travelled = 0.0
            for _ in range(64):
                gap = clearance(eye + ray * travelled)
                if gap < 1e-3 or travelled > 20:
                    break
                travelled += gap
            depth[x, y] = travelled

    return Workload(trace, depth.to_numpy)
