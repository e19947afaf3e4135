import numpy as np
from numba import prange

from benchmarks.inputs import uniform
from benchmarks.numba_versions import f32, parallel
from benchmarks.workload import Workload


@parallel
def saxpy(a: f32, x: np.ndarray, y: np.ndarray) -> None:
    for i in prange(x.size):
        y[i] = a * x[i] + y[i]


def build(count: int) -> Workload:
    x, y = uniform(count), np.zeros(count, f32)
    return Workload(lambda: saxpy(f32(0.5), x, y), lambda: y, lambda: y.fill(1))
