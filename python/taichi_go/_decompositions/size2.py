"""Decompositions of 2x2 matrices, in closed form."""

from typing import Any

from taichi_go import _ops as ops
from taichi_go._decompositions.precision import PRECISIONS
from taichi_go._decompositions.scaling import rescale
from taichi_go._frontend.functions import func
from taichi_go._matrix import Matrix, Vector


@func
def polar(A: Any) -> Any:
    """See `ti.polar_decompose`."""
    scaled, _ = rescale(A, 1)
    R = _nearest_orthogonal(scaled)
    return R, _stretch(R, A)


@func
def svd(A: Any) -> Any:
    """See `ti.svd`."""
    scaled, factor = rescale(A, 1)
    R = _nearest_orthogonal(scaled)
    values, V = _diagonalise(_stretch(R, scaled))
    return R @ V, Matrix([[values[0] * factor, 0], [0, ops.max(values[1], 0) * factor]]), V


@func
def sym_eig(A: Any) -> Any:
    """See `ti.sym_eig`."""
    scaled, factor = rescale(A, 1)
    values, vectors = _diagonalise(scaled)
    return values * factor, vectors


@func
def eig(A: Any) -> Any:
    """See `ti.eig`."""
    B, factor = rescale(A, 1)
    mean, half_gap = _mean_and_half_gap(B)
    discriminant = half_gap * half_gap + B[0, 1] * B[1, 0]
    root = ops.sqrt(abs(discriminant))
    real, imaginary = ops.select(discriminant < 0, 0, root), ops.select(discriminant < 0, root, 0)
    values = Matrix([[mean + real, imaginary], [mean - real, -imaginary]]) * factor
    first, second = _eigenvector(B, half_gap, real, imaginary, 0), _eigenvector(B, half_gap, -real, -imaginary, 1)
    return values, Matrix.cols([first, second])


@func
def _eigenvector(A: Any, half_gap: Any, real: Any, imaginary: Any, axis: Any) -> Any:
    """Return the eigenvector whose eigenvalue is the mean of the diagonal plus (real, imaginary)."""
    # Each row of A - eigenvalue gives the vector. The longer answer has lost less to cancellation.
    from_lower = Vector([real + half_gap, imaginary, A[1, 0], 0])
    from_upper = Vector([A[0, 1], 0, real - half_gap, 0])
    use_upper = (imaginary == 0) & (abs(from_upper).max() > abs(from_lower).max())
    # Keep the sign that the lower row would give, as Taichi does.
    vector = ops.select(use_upper, ops.select(from_upper[2] * A[1, 0] < 0, -from_upper, from_upper), from_lower)
    # Both rows vanish for a multiple of the identity, of which every vector is an eigenvector.
    size = abs(vector).max()
    return ops.select(size == 0, Vector([1 - axis, 0, axis, 0]), vector / ops.select(size == 0, 1, size)).normalized()


@func
def _nearest_orthogonal(A: Any) -> Any:
    """Return the orthogonal factor of a scaled matrix. Its first column is that of A plus A's cofactors."""
    handedness = ops.select(A.determinant() < 0, -1, 1)
    x, y = A[0, 0] + handedness * A[1, 1], A[1, 0] - handedness * A[0, 1]
    x = ops.select(x * x + y * y == 0, 1, x)
    cosine, sine = Vector([x, y]) * ops.rsqrt(x * x + y * y)
    return Matrix([[cosine, -handedness * sine], [sine, handedness * cosine]])


@func
def _stretch(R: Any, A: Any) -> Any:
    """Return the transpose of R times A, exactly symmetric."""
    product = R.transpose() @ A
    return Matrix([[product[0, 0], product[0, 1]], [product[0, 1], product[1, 1]]])


@func
def _diagonalise(S: Any) -> Any:
    """Return the eigenvalues of a scaled symmetric matrix, larger first, and the rotation onto its eigenvectors."""
    tiny = S.dtype(PRECISIONS[S.dtype].tiny)
    mean, half_gap = _mean_and_half_gap(S)
    # A shear below the diagonal's rounding would turn the vectors by any angle, and their own rounding would then
    # strain a body at rest.
    shear = ops.select(abs(S[0, 1]) < abs(mean) * S.dtype(PRECISIONS[S.dtype].epsilon / 2), 0, S[0, 1])
    radius = ops.sqrt(ops.max(half_gap * half_gap + shear * shear, tiny * tiny))
    major = abs(half_gap) + radius
    x, y = ops.select(half_gap < 0, shear, major), ops.select(half_gap < 0, major, shear)
    cosine, sine = Vector([x, y]) * ops.rsqrt(x * x + y * y)
    spread = ops.select(radius > tiny, radius, 0)
    return Vector([mean + spread, mean - spread]), Matrix([[cosine, -sine], [sine, cosine]])


@func
def _mean_and_half_gap(A: Any) -> Any:
    """Return half the sum and half the difference of the diagonal entries."""
    return Vector([A[0, 0] + A[1, 1], A[0, 0] - A[1, 1]]) * A.dtype(0.5)
