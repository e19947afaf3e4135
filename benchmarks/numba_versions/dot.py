import numpy as np
from numba import prange

from benchmarks.inputs import uniform
from benchmarks.numba_versions import f32, parallel
from benchmarks.workload import Workload


@parallel
def dot(x: np.ndarray, y: np.ndarray) -> f32:
    total = f32(0)
    for i in prange(x.size):
        total += x[i] * y[i]
    return total


def build(count: int) -> Workload:
    x, y = uniform(count, -1, 1, seed=1), uniform(count, -1, 1, seed=2)
    return Workload(lambda: dot(x, y), lambda: dot(x, y))
