import numpy as np
from numba import prange

from benchmarks.inputs import uniform
from benchmarks.numba_versions import f32, parallel
from benchmarks.workload import Workload

PLANETS, STEPS = 50_000, 20


@parallel
def advance(planet: np.ndarray) -> None:
    for i in prange(PLANETS):
        x, y, u, v = planet[i, 0], planet[i, 1], planet[i, 2], planet[i, 3]
        for _ in range(STEPS):
            pull = f32(0.001) / ((x * x + y * y) * np.sqrt(x * x + y * y))
            u, v = u - pull * x, v - pull * y
            x, y = x + f32(0.001) * u, y + f32(0.001) * v
            if x * x + y * y > f32(1e6):
                print("planet", i, "has escaped")
        planet[i, 0], planet[i, 1], planet[i, 2], planet[i, 3] = x, y, u, v


def build() -> Workload:
    start, planet = uniform((PLANETS, 4), 0, 0.1) + f32([1, 0, 0, 1]), np.zeros((PLANETS, 4), f32)
    return Workload(lambda: advance(planet), lambda: planet, lambda: np.copyto(planet, start))
