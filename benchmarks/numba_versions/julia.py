import math

import numpy as np
from numba import prange

from benchmarks.numba_versions import f32, parallel
from benchmarks.workload import Workload

WIDTH, HEIGHT = 1024, 512


@parallel
def draw(shade: np.ndarray, seed_real: f32, seed_imaginary: f32) -> None:
    for x in prange(WIDTH):
        for y in range(HEIGHT):
            real = (f32(x) - f32(WIDTH / 2)) * f32(2 / HEIGHT)
            imaginary = (f32(y) - f32(HEIGHT / 2)) * f32(2 / HEIGHT)
            count = 0
            while count < 50 and math.sqrt(real * real + imaginary * imaginary) < f32(20):
                squared = real * real - imaginary * imaginary
                imaginary = f32(2) * real * imaginary + seed_imaginary
                real = squared + seed_real
                count += 1
            shade[x, y] = f32(count) / f32(50)


def build() -> Workload:
    shade = np.zeros((WIDTH, HEIGHT), f32)
    return Workload(lambda: draw(shade, f32(-0.8), f32(0.2)), lambda: shade)
