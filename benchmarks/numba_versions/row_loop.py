import math

import numpy as np
from numba import prange

from benchmarks.inputs import uniform
from benchmarks.numba_versions import f32, parallel
from benchmarks.workload import Workload

ROWS, COLUMNS = 4096, 1024


@parallel
def standardise(table: np.ndarray, scores: np.ndarray) -> None:
    columns = table.shape[1]
    for i in prange(table.shape[0]):
        total, squares = f32(0), f32(0)
        for j in range(columns):
            total += table[i, j]
            squares += table[i, j] * table[i, j]
        mean = total / f32(columns)
        scale = f32(1) / math.sqrt(squares / f32(columns) - mean * mean)
        for j in range(columns):
            scores[i, j] = (table[i, j] - mean) * scale


def build() -> Workload:
    table = uniform((ROWS, COLUMNS))
    scores = np.zeros_like(table)
    return Workload(lambda: standardise(table, scores), lambda: scores)
