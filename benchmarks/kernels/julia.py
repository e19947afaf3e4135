"""A Julia set: a `while` loop whose length differs from pixel to pixel."""

import taichi as ti

from benchmarks.workload import Workload

WIDTH, HEIGHT = 1024, 512


def build() -> Workload:
    shade = ti.field(ti.f32, shape=(WIDTH, HEIGHT))

    @ti.kernel
    def draw(seed_real: ti.f32, seed_imaginary: ti.f32):
        for x, y in shade:
            z = ti.Vector([x - WIDTH / 2, y - HEIGHT / 2]) * (2 / HEIGHT)
            count = 0
            while count < 50 and z.norm() < 20:
                z = ti.Vector([z.x * z.x - z.y * z.y + seed_real, 2 * z.x * z.y + seed_imaginary])
                count += 1
            shade[x, y] = count / 50

    return Workload(lambda: draw(-0.8, 0.2), shade.to_numpy)
