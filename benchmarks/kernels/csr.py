"""A sparse matrix in compressed rows times a vector: short inner loops of uneven length, with gathers."""

import numpy as np
import taichi as ti

from benchmarks.inputs import banded_csr, uniform
from benchmarks.workload import Workload

ROWS = 500_000
Indices, Values = ti.types.ndarray(ti.i32, 1), ti.types.ndarray(ti.f32, 1)


@ti.kernel
def multiply(starts: Indices, columns: Indices, values: Values, x: Values, y: Values):
    for row in y:
        total = 0.0
        for k in range(starts[row], starts[row + 1]):
            total += values[k] * x[columns[k]]
        y[row] = total


def build() -> Workload:
    matrix, x, y = banded_csr(ROWS), uniform(ROWS, seed=1), np.zeros(ROWS, np.float32)
    return Workload(lambda: multiply(*matrix, x, y), lambda: y)
