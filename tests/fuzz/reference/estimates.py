"""Results whose last bits are left open: elementary functions, and quotients under `fast_math`.

Such a result may only be scaled and then rounded to a whole number. That has one answer unless it lies near a step.
"""

import ast
import math

import numpy as np
from scipy import special

from ..scalars import F16, F32, is_exact_quotient, promote, require
from .values import Value

FUNCTIONS = {name: getattr(np, name) for name in ("sin", "cos", "tan", "tanh", "exp", "log", "sqrt")}
FUNCTIONS |= {"asin": np.arcsin, "acos": np.arccos, "atan2": np.arctan2, "pow": np.power}
FUNCTIONS["rsqrt"] = lambda x: 1 / np.sqrt(x)
FUNCTIONS |= {name: getattr(np, name) for name in ("expm1", "log1p", "log2", "log10", "sinh", "cosh", "cbrt", "hypot")}
FUNCTIONS |= {"asinh": np.arcsinh, "acosh": np.arccosh, "atanh": np.arctanh}
FUNCTIONS |= {"erf": special.erf, "erfc": special.erfc, "gamma": special.gamma, "lgamma": special.gammaln}
_ULPS = 8
"""About twice the largest error in docs/math.md."""


def is_estimate(node, fast_math):
    if isinstance(node, ast.Call):
        name = ast.unparse(node.func).rpartition(".")[2]
        return name in FUNCTIONS and (fast_math or name != "sqrt")
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        return is_estimate(node.left, fast_math) and isinstance(node.right, ast.Constant)
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div) and fast_math


def rounded(expressions, node, whole):
    """The value of an estimate after `whole`, such as `math.floor`, has been applied to it."""
    dtype, estimate = _estimate(expressions, node)
    fit, tolerance = expressions.arithmetic.fit(dtype), _ULPS * 2.0 ** (1 - dtype.precision)

    def get():
        x, is_exact = estimate()
        if not math.isfinite(x):
            return fit(x)
        error = 0 if is_exact else abs(x) * tolerance
        require(x == 0 or abs(x) > 1e-30 or whole(x) == 0, "an estimate that may underflow")
        require(whole(x - error) == whole(x + error) and abs(x) < 1e30, "an estimate too near a step")
        return fit(float(whole(x)))

    return Value(dtype, (), get)


def _estimate(expressions, node):
    """Its type, and a function that gives its value and whether that is exact."""
    if isinstance(node, ast.Call):
        dtype, operands = _operands(expressions, node.args)
        return dtype, lambda: (_apply(node.func.attr, *[get() for get in operands]), False)
    if isinstance(node.op, ast.Mult):
        (dtype, unscaled), scale = _estimate(expressions, node.left), node.right.value
        return dtype, lambda: (unscaled()[0] * scale, False)
    dtype, (dividend, divisor) = _operands(expressions, [node.left, node.right], integers_too=True)

    def quotient():
        a, b = dividend(), divisor()
        require(b != 0, "the sign of a zero divisor")
        return a / b, is_exact_quotient(a, b, a / b)

    return dtype, quotient


def _operands(expressions, nodes, integers_too=False):
    values = [expressions.value(node) for node in nodes]
    require(not all(value.is_literal for value in values), "an operation on literals alone")
    require(all(not v.shape and (integers_too or v.dtype.is_float) for v in values), "an estimate of no float")
    values = [value if value.dtype.is_float else expressions.convert(value, F32) for value in values]
    dtype = promote(values[0].dtype, values[-1].dtype)
    require(dtype is not F16, "an estimate that is too rough")
    return dtype, [expressions.convert(value, dtype).get for value in values]


def _apply(name, *operands):
    if operands[0] == 0 and name in ("rsqrt", "atan2", "pow"):
        require(operands[-1] > 0, "the sign of a zero")
    with np.errstate(all="ignore"):
        return float(FUNCTIONS[name](*operands))
