import numpy as np
from numba import prange

from benchmarks.inputs import uniform
from benchmarks.numba_versions import f32, parallel
from benchmarks.workload import Workload

SIDE = 700


@parallel
def advance(height: np.ndarray, step: int) -> None:
    now, other = height[step % 2], height[(step + 1) % 2]
    for y in prange(1, SIDE - 1):
        for x in range(1, SIDE - 1):
            around = now[y - 1, x] + now[y + 1, x] + now[y, x - 1] + now[y, x + 1]
            other[y, x] = f32(0.25) * around + now[y, x] - other[y, x]


def build() -> Workload:
    start, height = uniform((2, SIDE, SIDE)), np.zeros((2, SIDE, SIDE), f32)
    return Workload(
        lambda: [advance(height, step) for step in range(4)], lambda: height, lambda: np.copyto(height, start)
    )
