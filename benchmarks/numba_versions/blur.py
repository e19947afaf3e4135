import numpy as np
from numba import prange

from benchmarks.inputs import noise_image
from benchmarks.numba_versions import parallel
from benchmarks.workload import Workload

HEIGHT, WIDTH = 1080, 1920
TAPS = (1, 6, 15, 20, 15, 6, 1)


@parallel
def blur(image: np.ndarray, halfway: np.ndarray, blurred: np.ndarray) -> None:
    height, width = image.shape
    for y in prange(height):
        for x in range(width):
            total = 32
            for k in range(7):
                total += TAPS[k] * image[y, min(max(x + k - 3, 0), width - 1)]
            halfway[y, x] = total >> 6
    for y in prange(height):
        for x in range(width):
            total = 32
            for k in range(7):
                total += TAPS[k] * halfway[min(max(y + k - 3, 0), height - 1), x]
            blurred[y, x] = total >> 6


def build() -> Workload:
    image = noise_image(HEIGHT, WIDTH)
    halfway, blurred = np.zeros_like(image), np.zeros_like(image)
    return Workload(lambda: blur(image, halfway, blurred), lambda: blurred)
