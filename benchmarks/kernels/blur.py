"""A separable seven-tap blur of an 8-bit image, with clamped edges."""

import numpy as np
import taichi as ti

from benchmarks.inputs import noise_image
from benchmarks.workload import Workload

HEIGHT, WIDTH = 1080, 1920
TAPS = (1, 6, 15, 20, 15, 6, 1)
Image = ti.types.ndarray(ti.u8, 2)


@ti.kernel
def blur(image: Image, halfway: Image, blurred: Image):
    height, width = image.shape[0], image.shape[1]
    for y, x in image:
        total = 32
        for k in ti.static(range(7)):
            total += TAPS[k] * image[y, ti.min(ti.max(x + k - 3, 0), width - 1)]
        halfway[y, x] = ti.cast(total >> 6, ti.u8)
    for y, x in image:
        total = 32
        for k in ti.static(range(7)):
            total += TAPS[k] * halfway[ti.min(ti.max(y + k - 3, 0), height - 1), x]
        blurred[y, x] = ti.cast(total >> 6, ti.u8)


def build() -> Workload:
    image = noise_image(HEIGHT, WIDTH)
    halfway, blurred = np.zeros_like(image), np.zeros_like(image)
    return Workload(lambda: blur(image, halfway, blurred), lambda: blurred)
