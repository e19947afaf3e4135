"""Decompositions of small matrices, written in the kernel language.

They choose with selects instead of branches, so that the loop around them stays vectorised. Each works on a copy that
is scaled to a known size, so that neither huge nor tiny entries overflow.
"""

from typing import Any

from taichi_go import _ops as ops
from taichi_go._decompositions import derivatives, size2, size3
from taichi_go._decompositions.precision import working_type
from taichi_go._frontend.functions import func
from taichi_go._ops import kernel_only
from taichi_go._tracing import derivative_order
from taichi_go.types._annotations import TemplateHint as Template


@func
def svd(A: Any, dt: Template = None) -> Any:
    """Return `U, S, V` with `A == U @ S @ V.transpose()`, for a 2x2 or 3x3 matrix. `dt` is the type to compute in.

    `S` is diagonal, largest first, and `U` and `V` are rotations. Where `A` reflects, `S[2, 2]` is negative for a 3x3
    matrix, and `U` reflects too for a 2x2 one.
    """
    return derivatives.svd(_prepare(A, dt, "ti.svd", (2, 3)), derivative_order())


@func
def polar_decompose(A: Any, dt: Template = None) -> Any:
    """Return `R, S` with `A == R @ S` and `S` symmetric, for a 2x2 or 3x3 matrix.

    `R` is a rotation, unless `A` is 2x2 and reflects; then `R` does too.
    """
    matrix = _prepare(A, dt, "ti.polar_decompose", (2, 3))
    if ops.static(A.n == 2):
        return size2.polar(matrix)
    elif ops.static(derivative_order()):
        return derivatives.polar(matrix, derivative_order())
    else:
        return size3.polar(matrix)


@func
def sym_eig(A: Any, dt: Template = None) -> Any:
    """Return the eigenvalues of a symmetric 2x2 or 3x3 matrix, and a matrix of its unit eigenvectors as columns.

    The eigenvalues descend for a 2x2 matrix and ascend for a 3x3 one.
    """
    return derivatives.sym_eig(_prepare(A, dt, "ti.sym_eig", (2, 3)), derivative_order())


@func
def eig(A: Any, dt: Template = None) -> Any:
    """Return the complex eigenvalues and unit eigenvectors of a real 2x2 matrix.

    Row k of the first result is eigenvalue k as (real, imaginary). Column k of the second, which is 4x2, is its
    eigenvector as (real, imaginary, real, imaginary).
    """
    return size2.eig(_prepare(A, dt, "ti.eig", (2,)))


@func
def solve(A: Any, b: Any, dt: Template = None) -> Any:
    """Return `x` with `A @ x == b`, for a matrix of up to 12x12. If `A` is singular, `x` is not finite."""
    matrix = _prepare(A, dt, "ti.solve", range(1, 13))
    ops.static_assert(b.shape == (A.n,), "ti.solve needs a vector with one entry for each row of the matrix")
    return kernel_only.solve(matrix, ops.cast(b, matrix.dtype))


@func
def _prepare(A: Any, dt: Template, caller: Template, sizes: Template) -> Any:
    return ops.cast(A, ops.static(working_type(A.shape, A.dtype, dt, caller, sizes)))
