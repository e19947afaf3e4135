"""Decompositions for kernels that are being differentiated: the same values, with derivatives in closed form.

Each result is a surrogate, whose derivative is that of a model which is linear in the matrix. The iterations that
find the value are not differentiated: where values repeat, they take arbitrary turns.

For a second derivative the model's coefficients must move too. So with `order` 2 they come from the decomposition of
order 1, which only forward mode sees, and the model serves only reverse mode.
"""

from typing import Any

from taichi_go import _ops as ops
from taichi_go._decompositions import size2, size3
from taichi_go._decompositions.precision import PRECISIONS
from taichi_go._frontend.functions import func
from taichi_go._matrix import Matrix, Vector
from taichi_go._ops.kernel_only import adjoint_surrogate, surrogate
from taichi_go.types._annotations import TemplateHint as Template

_PAIRS = {2: ((0, 1),), 3: ((0, 1), (0, 2), (1, 2))}
_SURROGATES = {1: surrogate, 2: adjoint_surrogate}


@func
def svd(A: Any, order: Template) -> Any:
    """See `ti.svd`."""
    if ops.static(order == 0):
        return size2.svd(A) if ops.static(A.n == 2) else size3.svd(A)
    modelled = ops.static(_SURROGATES[order])
    U, S, V = svd(modelled(A, 0), order - 1)
    signed = _diagonal(S)
    values = ops.select(signed < 0, -1, 1) * _apart(abs(signed))
    change = U.transpose() @ A @ V
    left, right = Matrix.zero(A.dtype, A.n, A.n), Matrix.zero(A.dtype, A.n, A.n)
    for p, q in ops.static(_PAIRS[A.n]):
        together = (change[p, q] + change[q, p]) * _reciprocal(2 * (values[q] - values[p]))
        opposed = (change[p, q] - change[q, p]) * _reciprocal(2 * (values[q] + values[p]))
        left[p, q], right[p, q] = together + opposed, together - opposed
    for p in ops.static(range(A.n)):
        S[p, p] = modelled(values[p], change[p, p])
    return _turned(U, left, order), S, _turned(V, right, order)


@func
def polar(A: Any, order: Template) -> Any:
    """See `ti.polar_decompose`. It is for 3x3 matrices; the closed form for 2x2 is smooth as it stands."""
    U, S, V = svd(_SURROGATES[order](A, 0), order - 1)
    change = U.transpose() @ A @ V
    turn = Matrix.zero(A.dtype, 3, 3)
    for p, q in ops.static(_PAIRS[3]):
        turn[p, q] = (change[p, q] - change[q, p]) * _reciprocal(S[p, p] + S[q, q])
    R = _turned(U, turn, order) @ V.transpose()
    return R, size3.mirror_upper(R.transpose() @ A)


@func
def sym_eig(A: Any, order: Template) -> Any:
    """See `ti.sym_eig`."""
    if ops.static(order == 0):
        return size2.sym_eig(A) if ops.static(A.n == 2) else size3.sym_eig(A)
    modelled = ops.static(_SURROGATES[order])
    values, V = sym_eig(modelled(A, 0), order - 1)
    values = _apart(values) if ops.static(A.n == 2) else -_apart(-values)
    symmetric = A
    for p, q in ops.static(_PAIRS[A.n]):
        symmetric[q, p] = A[p, q]
    change = V.transpose() @ symmetric @ V
    turn = Matrix.zero(A.dtype, A.n, A.n)
    for p, q in ops.static(_PAIRS[A.n]):
        turn[p, q] = change[p, q] * _reciprocal(values[q] - values[p])
    return modelled(values, _diagonal(change)), _turned(V, turn, order)


@func
def _apart(values: Any) -> Any:
    """Move descending values that nearly repeat a little apart.

    The vectors of a repeated value have no derivative, but `U @ f(S) @ V.transpose()` has. The chain rule finds it as
    a difference of f over the gap, and that is most accurate when the gap is the square root of the precision.
    """
    precision, last = ops.static(PRECISIONS[values.dtype], values.n - 1)
    middle = (values[last // 2] + values[(last + 1) // 2]) / 2
    size = ops.max(abs(middle), abs(values).max() * values.dtype(precision.epsilon), values.dtype(precision.tiny))
    gap = size * values.dtype(precision.epsilon**0.5 / 2)
    values[0], values[last] = ops.max(values[0], middle + gap), ops.min(values[last], middle - gap)
    return values


@func
def _turned(frame: Any, angles: Any, order: Template) -> Any:
    """Return a frame whose derivative is a turn about each pair of its columns, by the upper triangle of `angles`."""
    return _SURROGATES[order](frame, frame @ (angles - angles.transpose()))


@func
def _diagonal(M: Any) -> Any:
    return Vector([M[k, k] for k in ops.static(range(M.n))])


@func
def _reciprocal(x: Any) -> Any:
    return ops.select(x == 0, 0, 1 / x)
