"""Renders a Julia set with a kernel, writes it as a PNG and prints the timing."""

import sys
import time

import taichi_go as ti

WIDTH, HEIGHT, STEPS = 1600, 1000, 300

ti.init(arch=ti.cpu)
pixels = ti.Vector.field(3, ti.f32, shape=(WIDTH, HEIGHT))


@ti.kernel
def render(real: float, imaginary: float):
    for i, j in pixels:
        x, y = (i - WIDTH / 2) * 2.1 / HEIGHT, (j - HEIGHT / 2) * 2.1 / HEIGHT
        steps = 0
        while x * x + y * y < 16 and steps < STEPS:
            x, y = x * x - y * y + real, 2 * x * y + imaginary
            steps += 1
        glow = steps / STEPS
        pixels[i, j] = [ti.sqrt(glow), glow, ti.sqrt(ti.sqrt(glow)) * (1 - glow)]


def milliseconds() -> float:
    start = time.perf_counter()
    render(-0.79, 0.15)
    return (time.perf_counter() - start) * 1e3


first, later = milliseconds(), min(milliseconds() for _ in range(5))
ti.tools.imwrite(pixels, sys.argv[1])
print(render.compile(0.0, 0.0).explain())
print(f"{WIDTH}x{HEIGHT} pixels in {later:.1f} ms; the first call, which compiles, took {first:.0f} ms.")
print(f"Wrote {sys.argv[1]}")
