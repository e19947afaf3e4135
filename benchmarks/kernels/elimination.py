"""LU factorisation in place, with a launch for each pivot."""

import numpy as np
import taichi as ti

from benchmarks.inputs import dominant_matrix
from benchmarks.workload import Workload

ORDER = 400
Matrix = ti.types.ndarray(ti.f32, 2)


@ti.kernel
def eliminate(a: Matrix, pivot: ti.i32):
    for row in range(pivot + 1, a.shape[0]):
        a[row, pivot] /= a[pivot, pivot]
        for column in range(pivot + 1, a.shape[1]):
            a[row, column] -= a[row, pivot] * a[pivot, column]


def build() -> Workload:
    given, a = dominant_matrix(ORDER), np.zeros((ORDER, ORDER), np.float32)

    def factorise() -> None:
        a[...] = given
        for pivot in range(ORDER - 1):
            eliminate(a, pivot)

    return Workload(factorise, lambda: a)
