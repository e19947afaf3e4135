"""Complex arithmetic on vectors of two entries: the real part and the imaginary part."""

from typing import Any

from taichi_go import _ops as ops
from taichi_go._frontend.functions import pyfunc
from taichi_go.math._types import vec2


@pyfunc
def cmul(z1: Any, z2: Any) -> Any:
    """Return the product."""
    return vec2(z1[0] * z2[0] - z1[1] * z2[1], z1[0] * z2[1] + z1[1] * z2[0])


@pyfunc
def cconj(z: Any) -> Any:
    """Return the conjugate."""
    return vec2(z[0], -z[1])


@pyfunc
def cinv(z: Any) -> Any:
    """Return `1 / z`."""
    return cconj(z) / z.norm_sqr()


@pyfunc
def cdiv(z1: Any, z2: Any) -> Any:
    """Return `z1 / z2`."""
    return cmul(z1, cconj(z2)) / z2.norm_sqr()


@pyfunc
def csqrt(z: Any) -> Any:
    """Return the square root whose real part is not negative."""
    # The larger part comes from a sum and the smaller from a quotient, so that nothing cancels.
    larger = ops.sqrt(0.5 * (z.norm() + abs(z[0])))
    smaller = 0.5 * abs(z[1]) / ops.select(larger > 0, larger, 1.0)
    root = ops.select(z[0] < 0, vec2(smaller, larger), vec2(larger, smaller))
    return ops.select(z[1] < 0, cconj(root), root)


@pyfunc
def cexp(z: Any) -> Any:
    """Return e to the power `z`."""
    angle = z[1] * 1.0
    return vec2(ops.cos(angle), ops.sin(angle)) * ops.exp(z[0])


@pyfunc
def clog(z: Any) -> Any:
    """Return the logarithm whose imaginary part lies between -pi and pi."""
    return vec2(0.5 * ops.log(z.norm_sqr()), ops.atan2(z[1] * 1.0, z[0] * 1.0))


@pyfunc
def cpow(z: Any, n: Any) -> Any:
    """Return the principal value of `z` to the real power `n`. Every power of zero is zero."""
    is_zero = z.norm_sqr() == 0
    return ops.select(is_zero, 0.0, cexp(n * clog(ops.select(is_zero, 1.0, z))))
