"""Factorisations of a square SciPy matrix, regular or singular."""

from typing import Any

import numpy as np

from taichi_go._errors import TaichiRuntimeError
from taichi_go.linalg import _operands

# A pivot leaves the diagonal only where it is tiny, which keeps the factors as sparse as Cholesky's.
_SYMMETRIC = {"diag_pivot_thresh": 1e-3, "options": {"SymmetricMode": True}}

_SHIFT = 1e-10  # Far above the rounding of f64, and below the least eigenvalue of any grid that fits in memory.
_MOST_REFINEMENTS = 30
_SCALING_ROUNDS = 4


def factorize(matrix: Any, ordering: str, is_symmetric: bool) -> "RegularFactors | SingularFactors":
    """Return what solves systems with `matrix`, in its precision. `ordering` is one of SuperLU's."""
    try:
        factors = RegularFactors(matrix, ordering, is_symmetric)
    except RuntimeError:  # A pivot is exactly zero.
        return SingularFactors(matrix)
    return SingularFactors(matrix) if _has_null_vector(matrix, factors) else factors


class RegularFactors:
    """SuperLU's factors."""

    def __init__(self, matrix: Any, ordering: str, is_symmetric: bool) -> None:
        self.shape, self._dtype = matrix.shape, matrix.dtype
        options = _SYMMETRIC if is_symmetric else {}
        self._lu = _operands.scipy("sparse.linalg").splu(matrix.tocsc(), permc_spec=ordering, **options)

    def solve(self, b: np.ndarray) -> np.ndarray:
        return self._lu.solve(b.astype(self._dtype))


def _has_null_vector(matrix: Any, factors: RegularFactors) -> bool:
    """Rounding seldom leaves a zero pivot at zero. Inverse iteration finds the vector that the matrix annuls."""
    magnitudes = abs(matrix).astype(np.float64)
    weights = _largest(magnitudes, axis=1)
    vector = np.random.default_rng(0).uniform(0.5, 1.5, matrix.shape[0])
    with np.errstate(all="ignore"):
        for _ in range(2):
            vector = factors.solve(vector * weights).astype(np.float64)
            vector /= abs(vector).max()
        image, terms = matrix @ vector / weights, magnitudes @ abs(vector) / weights
        return not np.linalg.norm(image) > 2 * np.finfo(matrix.dtype).eps * np.linalg.norm(terms)


class SingularFactors:
    """Finds a short solution of a system that has many, by iterated Tikhonov regularisation in f64."""

    def __init__(self, matrix: Any) -> None:
        self.shape, self._dtype = matrix.shape, matrix.dtype
        self._is_symmetric = (matrix != matrix.T).nnz == 0
        self._rows, self._matrix, self._columns = _equilibrated(matrix.astype(np.float64))
        sparse = _operands.scipy("sparse")
        shift = _SHIFT * sparse.identity(matrix.shape[0])
        if self._is_symmetric:
            self._shifted = RegularFactors(self._matrix + shift, "MMD_AT_PLUS_A", True)
        else:
            augmented = sparse.bmat([[shift, self._matrix], [self._matrix.T, -shift]])
            self._shifted = RegularFactors(augmented, "COLAMD", False)

    def solve(self, b: np.ndarray) -> np.ndarray:
        """Raises unless `b` lies in the matrix's range, to half the digits of the matrix or of `b`."""
        rounding = float(np.finfo(self._dtype).eps)
        tolerance = max(rounding, float(np.finfo(b.dtype).eps) if b.dtype.kind == "f" else 0) ** 0.5
        if not np.isfinite(b).all():
            return np.full(len(b), np.nan, self._dtype)
        wanted = self._rows * b
        x, residual = np.zeros(len(b)), wanted
        size = error = np.linalg.norm(wanted)
        for _ in range(_MOST_REFINEMENTS):
            x += self._nearly_solve(residual)
            residual = wanted - self._matrix @ x
            error, previous = np.linalg.norm(residual), error
            if error <= 16 * rounding * size or error > 0.9 * previous:
                break
        # A solution so large that rounding it loses all of `b` exists only through the rounding of the matrix.
        is_noise = rounding * np.linalg.norm(abs(self._matrix) @ abs(x)) > size
        if is_noise or not error <= tolerance * size:
            raise TaichiRuntimeError(
                f"the matrix is singular in f{8 * self._dtype.itemsize}, and the system has no solution for this "
                "right-hand side"
            )
        return (self._columns * x).astype(self._dtype)

    def _nearly_solve(self, b: np.ndarray) -> np.ndarray:
        if self._is_symmetric:
            # The product removes what the first solve has blown up: the part of `b` that rounding put out of range.
            return self._shifted.solve(self._matrix @ self._shifted.solve(b))
        return self._shifted.solve(np.concatenate([b, np.zeros_like(b)]))[len(b) :]


def _equilibrated(matrix: Any) -> tuple[np.ndarray, Any, np.ndarray]:
    """Scale rows and columns until their largest entries are near 1, by Ruiz's method, which keeps symmetry."""
    diagonal = _operands.scipy("sparse").diags
    rows, columns = np.ones(matrix.shape[0]), np.ones(matrix.shape[0])
    for _ in range(_SCALING_ROUNDS):
        # Powers of two scale without rounding.
        by_row, by_column = (2 ** -np.round(np.log2(_largest(abs(matrix), axis)) / 2) for axis in (1, 0))
        matrix = diagonal(by_row) @ matrix @ diagonal(by_column)
        rows, columns = rows * by_row, columns * by_column
    return rows, matrix, columns


def _largest(magnitudes: Any, axis: int) -> np.ndarray:
    """Return the largest entry of each row (axis 1) or column, and 1 for an empty one."""
    largest = magnitudes.max(axis=axis).toarray().ravel()
    return np.where(largest > 0, largest, 1)
