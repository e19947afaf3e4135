"""Small linear systems."""

from typing import Any

from taichi_go import _ops as ops
from taichi_go._frontend.functions import func


@func
def solve(A: Any, b: Any) -> Any:
    """Gaussian elimination with partial pivoting. Rows are exchanged by selects, so every index is a constant."""
    for pivot in ops.static(range(A.n)):
        for row in ops.static(range(pivot + 1, A.n)):
            swap = abs(A[row, pivot]) > abs(A[pivot, pivot])
            A[pivot, :], A[row, :] = ops.select(swap, A[row, :], A[pivot, :]), ops.select(swap, A[pivot, :], A[row, :])
            b[pivot], b[row] = ops.select(swap, b[row], b[pivot]), ops.select(swap, b[pivot], b[row])
        assert A[pivot, pivot] != 0, "ti.solve was given a singular matrix"
        for row in ops.static(range(pivot + 1, A.n)):
            ratio = A[row, pivot] / A[pivot, pivot]
            A[row, :] = A[row, :] - ratio * A[pivot, :]
            b[row] = b[row] - ratio * b[pivot]
    for row in ops.static(range(A.n - 1, -1, -1)):
        for column in ops.static(range(row + 1, A.n)):
            b[row] = b[row] - A[row, column] * b[column]
        b[row] = b[row] / A[row, row]
    return b
