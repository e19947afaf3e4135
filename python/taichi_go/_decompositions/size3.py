"""Decompositions of 3x3 matrices by Jacobi rotations.

Each step turns the first two axes and then renames the axes cyclically, so one short loop body visits all three pairs.
The number of steps is fixed, which keeps SIMD lanes together.
"""

from typing import Any

from taichi_go import _ops as ops
from taichi_go._decompositions.precision import PRECISIONS
from taichi_go._decompositions.scaling import rescale
from taichi_go._frontend.functions import func
from taichi_go._matrix import Matrix, Vector
from taichi_go.types._annotations import TemplateHint as Template

# `_rotation` raises its arguments to the fourth power. With entries of this size, f32 holds that power both for the
# largest columns and for those too small to matter.
_LARGEST_ENTRY = 4096


@func
def svd(A: Any) -> Any:
    """See `ti.svd`. Hestenes' one-sided method: turn the columns of A until they are orthogonal.

    It never forms the transpose of A times A, in which small singular values would drown.
    """
    B, factor = rescale(A, _LARGEST_ENTRY)
    V = Matrix.identity(A.dtype, 3)
    ops.loop_config(serialize=True)
    for _ in range(PRECISIONS[A.dtype].rotations):
        cosine, sine = _rotation(B[:, 0].norm_sqr() - B[:, 1].norm_sqr(), 2 * B[:, 0].dot(B[:, 1]))
        B = _turn_and_cycle(B, cosine, sine)
        V = _turn_and_cycle(V, cosine, sine)

    squares = Vector([B[:, 0].norm_sqr(), B[:, 1].norm_sqr(), B[:, 2].norm_sqr()])
    for p, q in ops.static(((0, 1), (0, 2), (1, 2))):
        out_of_order = squares[p] < squares[q]
        squares[p], squares[q] = ops.max(squares[p], squares[q]), ops.min(squares[p], squares[q])
        B = _swap_columns(B, p, q, out_of_order)
        V = _swap_columns(V, p, q, out_of_order)

    U = _frame_along(B)
    first = U[:, 0].dot(B[:, 0]) * factor
    # Rounding must not reorder values that are equal.
    second = ops.min(abs(U[:, 1].dot(B[:, 1])) * factor, first)
    third = ops.max(ops.min(U[:, 2].dot(B[:, 2]) * factor, second), -second)
    return U, Matrix([[first, 0, 0], [0, second, 0], [0, 0, third]]), V


@func
def polar(A: Any) -> Any:
    """See `ti.polar_decompose`."""
    U, S, V = svd(A)
    stretched = Matrix.cols([V[:, 0] * S[0, 0], V[:, 1] * S[1, 1], V[:, 2] * S[2, 2]])
    return U @ V.transpose(), mirror_upper(stretched @ V.transpose())


@func
def sym_eig(A: Any) -> Any:
    """See `ti.sym_eig`."""
    S, factor = rescale(mirror_upper(A), _LARGEST_ENTRY**2)
    V = Matrix.identity(A.dtype, 3)
    ops.loop_config(serialize=True)
    for _ in range(PRECISIONS[A.dtype].rotations):
        cosine, sine = _rotation(S[0, 0] - S[1, 1], 2 * S[0, 1])
        S = mirror_upper(_turn_and_cycle(_turn_and_cycle(S, cosine, sine).transpose(), cosine, sine))
        V = _turn_and_cycle(V, cosine, sine)

    values = Vector([S[0, 0], S[1, 1], S[2, 2]]) * factor
    for p, q in ops.static(((0, 1), (0, 2), (1, 2))):
        out_of_order = values[p] > values[q]
        values[p], values[q] = ops.select(out_of_order, Vector([values[q], values[p]]), Vector([values[p], values[q]]))
        V = _swap_columns(V, p, q, out_of_order)
    return values, V


@func
def _rotation(gap: Any, coupling: Any) -> Any:
    """Return the cosine and sine of the angle, at most 45 degrees, whose double has the tangent `coupling / gap`.

    The tangent is a ratio of quadratics, which saves a square root. It is within a degree of the true angle and exact
    in the limit of small angles, so convergence stays quadratic; the rotation itself is orthogonal to full precision.
    """
    total = abs(gap) + abs(coupling)
    x = ops.max(total * total + gap * gap, gap.dtype(PRECISIONS[gap.dtype].tiny))
    y = ops.select(gap < 0, -coupling, coupling) * total
    return Vector([x, y]) * ops.rsqrt(x * x + y * y)


@func
def _turn_and_cycle(M: Any, cosine: Any, sine: Any) -> Any:
    """Turn columns 0 and 1, then move column 0 to the end."""
    return Matrix.cols([cosine * M[:, 1] - sine * M[:, 0], M[:, 2], cosine * M[:, 0] + sine * M[:, 1]])


@func
def _swap_columns(M: Any, p: Template, q: Template, wanted: Any) -> Any:
    """Exchange two columns if `wanted`, negating one so that the determinant stays."""
    M[:, p], M[:, q] = ops.select(wanted, M[:, q], M[:, p]), ops.select(wanted, -M[:, p], M[:, q])
    return M


@func
def _frame_along(B: Any) -> Any:
    """Return a rotation whose columns lie along the orthogonal, descending columns of B, any of which may be zero."""
    noise = B.dtype((PRECISIONS[B.dtype].epsilon * _LARGEST_ENTRY) ** 2)
    first = ops.select(B[:, 0].norm_sqr() < B.dtype(PRECISIONS[B.dtype].tiny), Vector([1, 0, 0]), B[:, 0])
    first = first * ops.rsqrt(first.norm_sqr())
    across = B[:, 1] - first * first.dot(B[:, 1])
    x, y, z = first
    any_across = ops.select(abs(x) > abs(z), Vector([-y, x, 0]), Vector([0, -z, y]))
    second = ops.select(across.norm_sqr() < noise, any_across, across)
    second = second * ops.rsqrt(second.norm_sqr())
    return Matrix.cols([first, second, first.cross(second)])


@func
def mirror_upper(M: Any) -> Any:
    """Return the symmetric matrix with the upper triangle of M."""
    return Matrix([[M[0, 0], M[0, 1], M[0, 2]], [M[0, 1], M[1, 1], M[1, 2]], [M[0, 2], M[1, 2], M[2, 2]]])
