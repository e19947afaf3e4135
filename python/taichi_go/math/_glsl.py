"""GLSL's common and geometric functions. Unless they ask for vectors, they work entry by entry."""

import math
from typing import Any

from taichi_go import _ops as ops
from taichi_go._frontend.functions import pyfunc


@pyfunc
def mix(x: Any, y: Any, a: Any) -> Any:
    """Return the blend of `x` and `y` that is `x` where `a` is 0 and `y` where it is 1."""
    return x * (1.0 - a) + y * a


@pyfunc
def clamp(x: Any, xmin: Any, xmax: Any) -> Any:
    """Return `x`, raised to `xmin` and then lowered to `xmax`."""
    return ops.min(ops.max(x, xmin), xmax)


@pyfunc
def step(edge: Any, x: Any) -> Any:
    """Return 1.0 where `x` has reached `edge` and 0.0 elsewhere."""
    return (x >= edge) * 1.0


@pyfunc
def smoothstep(edge0: Any, edge1: Any, x: Any) -> Any:
    """Return a cubic that rises from 0 at `edge0` to 1 at `edge1`, and is flat beyond them."""
    progress = clamp((x - edge0) / (edge1 - edge0), 0.0, 1.0)
    return progress * progress * (3.0 - 2.0 * progress)


@pyfunc
def sign(x: Any) -> Any:
    """Return -1.0, 0.0 or 1.0."""
    return (x > 0) * 1.0 - (x < 0) * 1.0


@pyfunc
def fract(x: Any) -> Any:
    """Return how far `x` lies above its floor."""
    return x - ops.floor(x)


@pyfunc
def mod(x: Any, y: Any) -> Any:
    """Return the remainder of `x / y` as a float with the sign of `y`."""
    return x - y * ops.floor(x / y)


@pyfunc
def log2(x: Any) -> Any:
    """Return the logarithm to base 2."""
    return ops.log(x) / math.log(2)


@pyfunc
def degrees(x: Any) -> Any:
    """Convert radians to degrees."""
    return x * (180 / math.pi)


@pyfunc
def radians(x: Any) -> Any:
    """Convert degrees to radians."""
    return x * (math.pi / 180)


@pyfunc
def isinf(x: Any) -> Any:
    """Tell where `x` is infinite, also under `fast_math`."""
    return abs(x) == math.inf


@pyfunc
def isnan(x: Any) -> Any:
    """Tell where `x` is not a number, also under `fast_math`."""
    # Every comparison with NaN is false in kernels, `!=` included.
    return (abs(x) <= math.inf) == 0


@pyfunc
def dot(x: Any, y: Any) -> Any:
    """Return the dot product of two vectors."""
    return x.dot(y)


@pyfunc
def cross(x: Any, y: Any) -> Any:
    """Return the cross product of two vectors: a vector in three dimensions and a scalar in two."""
    return x.cross(y)


@pyfunc
def length(x: Any) -> Any:
    """Return the Euclidean length of a vector."""
    return x.norm()


@pyfunc
def distance(x: Any, y: Any) -> Any:
    """Return the Euclidean distance between two points."""
    return (x - y).norm()


@pyfunc
def normalize(v: Any) -> Any:
    """Return the vector of length 1 in the direction of `v`."""
    return v.normalized()


@pyfunc
def reflect(x: Any, n: Any) -> Any:
    """Return the direction `x` after it bounces off a surface with the unit normal `n`."""
    return x - 2.0 * x.dot(n) * n


@pyfunc
def refract(x: Any, n: Any, eta: Any) -> Any:
    """Return the unit direction `x` after it crosses a surface with the unit normal `n`, or zero if none gets through.

    `eta` is the refractive index on the side it comes from over that on the other side.
    """
    cosine_in = -x.dot(n)
    cosine_out_squared = 1.0 - eta * eta * (1.0 - cosine_in * cosine_in)
    gets_through = cosine_out_squared >= 0.0
    cosine_out = ops.sqrt(ops.select(gets_through, cosine_out_squared, 1.0))
    return ops.select(gets_through, eta * x + (eta * cosine_in - cosine_out) * n, 0.0)


@pyfunc
def determinant(m: Any) -> Any:
    """Return the determinant of a square matrix."""
    return m.determinant()


@pyfunc
def inverse(mat: Any) -> Any:
    """Return the inverse of a square matrix."""
    return mat.inverse()
