"""Standardise each row of an array: a loop over rows, with inner loops along them."""

import numpy as np
import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload

ROWS, COLUMNS = 4096, 1024


@ti.kernel
def standardise(table: ti.types.ndarray(ti.f32, 2), scores: ti.types.ndarray(ti.f32, 2)):
    columns = table.shape[1]
    for i in range(table.shape[0]):
        total, squares = 0.0, 0.0
        for j in range(columns):
            total += table[i, j]
            squares += table[i, j] ** 2
        mean = total / columns
        scale = 1 / ti.sqrt(squares / columns - mean * mean)
        for j in range(columns):
            scores[i, j] = (table[i, j] - mean) * scale


def build() -> Workload:
    table = uniform((ROWS, COLUMNS))
    scores = np.zeros_like(table)
    return Workload(lambda: standardise(table, scores), lambda: scores)
