import numpy as np
from numba import prange

from benchmarks.inputs import banded_csr, uniform
from benchmarks.numba_versions import f32, parallel
from benchmarks.workload import Workload

ROWS = 500_000


@parallel
def multiply(starts: np.ndarray, columns: np.ndarray, values: np.ndarray, x: np.ndarray, y: np.ndarray) -> None:
    for row in prange(y.size):
        total = f32(0)
        for k in range(starts[row], starts[row + 1]):
            total += values[k] * x[columns[k]]
        y[row] = total


def build() -> Workload:
    matrix, x, y = banded_csr(ROWS), uniform(ROWS, seed=1), np.zeros(ROWS, f32)
    return Workload(lambda: multiply(*matrix, x, y), lambda: y)
