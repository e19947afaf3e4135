"""Iterative solvers that see the matrix only through a kernel that multiplies by it."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from taichi_go import _dtypes, _ops, _runtime
from taichi_go._data import ScalarField, watching
from taichi_go._data.declare import field
from taichi_go._errors import TaichiRuntimeError, TaichiRuntimeTypeError
from taichi_go._launch.kernel import library_kernel
from taichi_go.types._annotations import TemplateHint

_Scalar: Any = _dtypes.f64


class LinearOperator:
    """A matrix that is given by a kernel `matvec_kernel(x, Ax)`, which takes two fields as templates."""

    def __init__(self, matvec_kernel: Callable[[Any, Any], Any]) -> None:
        if not callable(matvec_kernel):
            raise TaichiRuntimeTypeError(f"LinearOperator takes a kernel, not {type(matvec_kernel).__name__}")
        self._kernel = matvec_kernel
        self._scratch_kind: tuple[Any, ...] = ()
        self._scratch: list[Any] = []

    def matvec(self, x: Any, Ax: Any) -> None:
        """Put the product of the matrix and `x` in `Ax`."""
        if x.shape != Ax.shape:
            raise TaichiRuntimeError(f"x has the shape {x.shape}, but Ax has {Ax.shape}")
        self._kernel(x, Ax)

    def _fields_like(self, x: ScalarField, count: int) -> list[Any]:
        """Return zeroed fields. They are kept for the next solve, since new ones would be compiled for again."""
        kind = (_runtime.epoch, x.dtype, x.shape, x._offset)
        if kind != self._scratch_kind:
            self._scratch_kind, self._scratch = kind, []
        for each in self._scratch:
            each.fill(0)
        self._scratch += [field(x.dtype, x.shape, offset=x._offset or None) for _ in range(count - len(self._scratch))]
        return self._scratch[:count]


def MatrixFreeCG(A: LinearOperator, b: Any, x: Any, tol: float = 1e-6, maxiter: int = 5000, quiet: bool = True) -> bool:
    """Solve `A x = b` for a symmetric positive definite `A` by conjugate gradients, starting from `x`.

    Returns whether the norm of the residual came within `tol` in `maxiter` steps.
    """
    return _iterate(_conjugate_gradients, A, b, x, tol, maxiter, quiet)


def MatrixFreeBICGSTAB(
    A: LinearOperator, b: Any, x: Any, tol: float = 1e-6, maxiter: int = 5000, quiet: bool = True
) -> bool:
    """Solve `A x = b` for any regular `A` by van der Vorst's BiCGSTAB, starting from `x`.

    Returns whether the norm of the residual came within `tol` in `maxiter` steps.
    """
    return _iterate(_stabilised_biconjugate_gradients, A, b, x, tol, maxiter, quiet)


def _iterate(method: Any, A: Any, b: Any, x: Any, tol: float, maxiter: int, quiet: bool) -> bool:
    """Run a method, which yields the squared norm of the residual before each step, and ends if it breaks down."""
    _check_system(A, b, x)
    watching.current.consume("ti.linalg", b)
    with watching.current.write([x]):
        for step, squared in enumerate(method(A, b, x)):
            residual = math.sqrt(squared)
            if not quiet:
                print(f"step {step}: residual {residual:.6e}")
            if residual <= tol or step >= maxiter or not math.isfinite(residual):
                break
    if not quiet:
        print(f"{'Converged' if residual <= tol else 'No convergence'} after {step} steps.")
    return residual <= tol


def _check_system(A: Any, b: Any, x: Any) -> None:
    if not isinstance(A, LinearOperator):
        raise TaichiRuntimeTypeError(f"A must be a LinearOperator, not {type(A).__name__}")
    for name, each in (("b", b), ("x", x)):
        if not isinstance(each, ScalarField) or each.dtype not in (_dtypes.f32, _dtypes.f64):
            raise TaichiRuntimeTypeError(f"{name} must be a scalar field of f32 or f64")
    if b.dtype != x.dtype:
        raise TaichiRuntimeTypeError(f"b holds {b.dtype}, but x holds {x.dtype}")
    if b.shape != x.shape:
        raise TaichiRuntimeError(f"b has the shape {b.shape}, but x has {x.shape}")
    if b._offset != x._offset:
        raise TaichiRuntimeError(f"b has the offset {b._offset}, but x has {x._offset}")
    if b is x:
        raise TaichiRuntimeError("b and x must be different fields")


def _conjugate_gradients(A: LinearOperator, b: Any, x: Any) -> Iterator[float]:
    residual, direction, image = A._fields_like(x, 3)
    A.matvec(x, image)
    squared, ratio = _start(residual, b, image), 0.0
    while True:
        yield squared
        _turn(direction, residual, ratio)
        A.matvec(direction, image)
        curvature = _dot(direction, image)
        if curvature == 0 or squared == 0:
            return
        before, squared = squared, _advance(x, residual, direction, image, squared / curvature)
        ratio = squared / before


def _stabilised_biconjugate_gradients(A: LinearOperator, b: Any, x: Any) -> Iterator[float]:
    residual, direction, image, shadow, second_image = A._fields_like(x, 5)
    A.matvec(x, image)
    squared = _start(residual, b, image)
    alignment = alpha = omega = 0.0
    while True:
        yield squared
        before, alignment = alignment, _dot(shadow, residual)
        if before * alignment * omega == 0:
            # At the start, and whenever the recurrence would divide by zero.
            shadow.copy_from(residual)
            direction.copy_from(residual)
            alignment = squared
        else:
            _turn_stabilised(direction, residual, image, alignment / before * alpha / omega, omega)
        A.matvec(direction, image)
        slope = _dot(shadow, image)
        if slope == 0:
            return
        alpha = alignment / slope
        _advance(x, residual, direction, image, alpha)
        A.matvec(residual, second_image)
        size = _dot(second_image, second_image)
        omega = _dot(second_image, residual) / size if size else 0.0
        squared = _advance(x, residual, residual, second_image, omega)


@library_kernel
def _dot(u: TemplateHint, v: TemplateHint) -> _Scalar:
    total = _Scalar(0.0)
    for i in _ops.grouped(u):
        total += _Scalar(u[i]) * v[i]
    return total


@library_kernel
def _start(residual: TemplateHint, b: TemplateHint, image: TemplateHint) -> _Scalar:
    total = _Scalar(0.0)
    for i in _ops.grouped(residual):
        residual[i] = b[i] - image[i]
        total += _Scalar(residual[i]) ** 2
    return total


@library_kernel
def _advance(
    x: TemplateHint, residual: TemplateHint, direction: TemplateHint, image: TemplateHint, length: _Scalar
) -> _Scalar:
    total = _Scalar(0.0)
    for i in _ops.grouped(residual):
        x[i] += x.dtype(length) * direction[i]
        residual[i] -= x.dtype(length) * image[i]
        total += _Scalar(residual[i]) ** 2
    return total


@library_kernel
def _turn(direction: TemplateHint, residual: TemplateHint, ratio: _Scalar) -> None:
    for i in _ops.grouped(direction):
        direction[i] = residual[i] + direction.dtype(ratio) * direction[i]


@library_kernel
def _turn_stabilised(
    direction: TemplateHint, residual: TemplateHint, image: TemplateHint, ratio: _Scalar, omega: _Scalar
) -> None:
    for i in _ops.grouped(direction):
        direction[i] = residual[i] + direction.dtype(ratio) * (direction[i] - direction.dtype(omega) * image[i])
