import numpy as np
from numba import prange

from benchmarks.inputs import uniform
from benchmarks.numba_versions import f32, parallel
from benchmarks.workload import Workload

SIZE, PAIRS = 1024, 4


@parallel
def sweep(old: np.ndarray, new: np.ndarray, source: np.ndarray) -> None:
    for i in prange(SIZE):
        for j in range(SIZE):
            if i == 0 or j == 0 or i == SIZE - 1 or j == SIZE - 1:
                new[i, j] = old[i, j]
            else:
                new[i, j] = f32(0.25) * (old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1] - source[i, j])


def build() -> Workload:
    front, back = np.zeros((SIZE, SIZE), f32), np.zeros((SIZE, SIZE), f32)
    source = uniform((SIZE, SIZE), -0.1, 0.1, seed=1)

    def step() -> None:
        for _ in range(PAIRS):
            sweep(front, back, source)
            sweep(back, front, source)

    return Workload(step, lambda: front, lambda: np.copyto(front, uniform((SIZE, SIZE))))
