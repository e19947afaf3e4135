"""The inline math functions against long double, or mpmath where that is no wider than f64.

Run this file as a script to print the table of errors.
"""

import ctypes
import functools
import math

import numpy as np
import pytest
from systems import HAS_FMA, IS_WINDOWS, c_library, needs_fma

import taichi_go as ti


class LongDouble(ctypes.c_longdouble):
    """As a subclass, it is not rounded to a Python float when it is returned."""


def from_c_library(name):
    function = ctypes.CFUNCTYPE(LongDouble, ctypes.c_longdouble)((name, c_library("m")))
    return lambda x: np.frombuffer(b"".join(map(function, x.astype(float).tolist())), np.longdouble)


# Each function's reference, the interval where it is most interesting, and its bounds in ULPs: precise, then fast.
FUNCTIONS = {
    "sin": (np.sin, (-20, 20), 1.2, 1.7),
    "cos": (np.cos, (-20, 20), 1.2, 1.7),
    "tan": (np.tan, (-20, 20), 2.6, 3.6),
    "asin": (np.arcsin, (-1, 1), 2.1, 2.1),
    "acos": (np.arccos, (-1, 1), 1.5, 1.5),
    "atan2": (np.arctan2, (-4, 4), 2, 2),
    "tanh": (np.tanh, (-3, 3), 2, 2.6),
    "exp": (np.exp, (-90, 90), 1.1, 1.1),
    "log": (np.log, (0, 4), 1.5, 1.5),
    "pow": (np.power, (0, 30), 1.2, 1.2),
    "expm1": (np.expm1, (-3, 3), 2.0, 2.0),
    "log1p": (np.log1p, (-1, 3), 1.6, 1.6),
    "log2": (np.log2, (0, 4), 1.2, 1.2),
    "log10": (np.log10, (0, 4), 0.6, 0.6),
    "sinh": (np.sinh, (-3, 3), 2.5, 2.5),
    "cosh": (np.cosh, (-3, 3), 1.6, 1.6),
    "asinh": (np.arcsinh, (-3, 3), 2.1, 2.1),
    "acosh": (np.arccosh, (1, 3), 2.4, 2.4),
    "atanh": (np.arctanh, (-1, 1), 2.1, 2.1),
    "cbrt": (np.cbrt, (-9, 9), 0.6, 0.6),
    "hypot": (np.hypot, (-4, 4), 1.3, 1.3),
    "fmod": (np.fmod, (-40, 40), 0, 0),
    "erf": (from_c_library("erfl"), (-4, 4), 1.2, 1.2),
    "erfc": (from_c_library("erfcl"), (-2, 28), 3.8, 3.8),
    "gamma": (from_c_library("tgammal"), (0, 12), 4.9, 4.9),
    "lgamma": (from_c_library("lgammal"), (0, 12), 4.5, 4.5),
}
C_LIBRARY_BOUND = 9  # roomy, since it differs from one C library to the next
BINARY = ("atan2", "pow", "hypot", "fmod")

HAS_WIDE_FLOATS = np.finfo(np.longdouble).nmant > 52


def named(name):
    return getattr(ti, name, None) or getattr(math, name, None) or getattr(np, name)


@ti.kernel
def evaluate(name: ti.template(), x: ti.types.ndarray(), y: ti.types.ndarray(), out: ti.types.ndarray()):
    for i in x:
        if ti.static(name in BINARY):
            out[i] = named(name)(x[i], y[i])
        else:
            out[i] = named(name)(x[i])


def arguments(name, dtype, count, seed):
    random, limits = np.random.default_rng(seed), np.finfo(dtype)

    def interesting():
        return random.uniform(*FUNCTIONS[name][1], count)

    def spread(least, greatest):
        return np.ldexp(random.uniform(1, 1.999, count), random.integers(least, greatest, count)) * random.choice(
            [-1, 1], count
        )

    edges = np.log(np.array([limits.tiny, limits.max], np.longdouble)).astype(dtype)
    sizes = [0, 0.5, 1, 2, 3, limits.tiny, limits.max, np.inf, np.nan, *edges]
    special = np.array([*sizes, *np.nextafter(edges, dtype(np.inf)), *np.nextafter(edges, dtype(-np.inf))])
    special = np.concatenate([special, -special])
    bases = random.uniform(0.5, 2, count)
    pairs = [
        (interesting(), interesting()),
        (spread(limits.minexp, limits.maxexp), spread(limits.minexp, limits.maxexp)),
        (spread(-12, 44), spread(-8, 8)),
        (np.round(abs(spread(0, 40))) * (np.pi / 2), interesting()),  # where a reduction cancels most
        (bases, random.uniform(*edges, count) / np.log(bases)),  # where a power magnifies errors most
        (np.repeat(special, len(special)), np.tile(special, len(special))),
    ]
    return [np.concatenate(parts).astype(dtype) for parts in zip(*pairs)]


@functools.cache
def problem(name, dtype, count, seed):
    x, y = arguments(name, dtype, count, seed)
    if IS_WINDOWS and "gamma" in name:  # Negative arguments go to the C library, and Microsoft's is less exact.
        x = abs(x)
    with np.errstate(all="ignore"):
        operands = [each.astype(np.longdouble) for each in (x, y)[: 1 + (name in BINARY)]]
        exact = FUNCTIONS[name][0](*operands)
    is_rough = dtype is np.float64 and not HAS_WIDE_FLOATS and name != "fmod"
    return x, y, *(refined(name, operands, exact) if is_rough else (exact, 0))


def refined(name, operands, rough):
    """Return the nearest doubles, and what they miss in ULPs. Zeros, infinities and NaNs stay the C library's."""
    import mpmath

    function = {
        "pow": mpmath.power,
        "log2": lambda x: mpmath.log(x, 2),
        "cbrt": lambda x: mpmath.sign(x) * mpmath.cbrt(abs(x)),
        "lgamma": lambda x: mpmath.loggamma(x).real,
    }.get(name) or getattr(mpmath, name)
    nearest, rest = rough.astype(float), np.zeros(len(rough))
    is_plain = np.isfinite([rough, *operands]).all(axis=0) & (np.abs([rough, *operands]) >= np.finfo(float).tiny).all(
        axis=0
    )
    with mpmath.workprec(90):
        for k in np.flatnonzero(is_plain):
            exact = function(*[mpmath.mpf(float(each[k])) for each in operands]).real
            nearest[k] = float(exact)
            rest[k] = mpmath.ldexp(exact - nearest[k], 53 - math.frexp(nearest[k])[1])
    return nearest, rest


def worst_error(name, dtype, count, seed=0):
    """Return the largest error in ULPs, and its arguments. A wrong zero, infinity or NaN is an infinite error."""
    (x, y, exact, rest), limits = problem(name, dtype, count, seed), np.finfo(dtype)
    got = np.empty_like(x)
    evaluate(name, x, y, got)
    with np.errstate(all="ignore"):
        error = abs(np.ldexp(got - exact, limits.nmant + 1 - np.frexp(exact)[1]) - rest)
        error[(exact == 0) & (got != 0) | np.isnan(error)] = np.inf
        error[np.isinf(got) & (got == exact.astype(dtype))] = 0
    error[(abs(exact) < limits.tiny) & (exact != 0) & (abs(got) <= limits.tiny)] = 0  # Denormals are flushed.
    error[np.signbit(got) != np.signbit(exact)] = np.inf
    error[np.isnan(got) & np.isnan(exact)] = 0
    worst = error.argmax()
    return float(error[worst]), (x[worst], y[worst], got[worst], exact[worst])


@pytest.mark.parametrize("fast_math", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_errors_in_ulps(runtime, dtype, fast_math):
    runtime(fast_math=fast_math)
    for name, (_, _, *bounds) in FUNCTIONS.items():
        error, case = worst_error(name, dtype, 5000 if HAS_WIDE_FLOATS else 1000)
        assert error <= (bounds[fast_math] if HAS_FMA else C_LIBRARY_BOUND), (name, case)


@needs_fma
def test_sin_and_cos_of_one_angle_share_their_reduction(fresh):
    @ti.kernel
    def waves(x: ti.types.ndarray(), both: ti.template()):
        for i in x:
            x[i] = ti.sin(x[i]) + (ti.cos(x[i]) if ti.static(both) else 1.0)

    x = np.zeros(64, np.float32)
    alone, together = (waves.compile(x, both).llvm_ir.count("@llvm.fmuladd") for both in (False, True))
    assert together == alone > 0


if __name__ == "__main__":
    print("| Function | f32 | f64 | f32, fast | f64, fast |\n|---|--:|--:|--:|--:|")
    for name in FUNCTIONS:
        row = []
        for fast_math in (False, True):
            ti.init(fast_math=fast_math)
            row += [f"{worst_error(name, dtype, 200_000)[0]:.2f}" for dtype in (np.float32, np.float64)]
        problem.cache_clear()
        print(f"| `{name}` | {' | '.join(row)} |")
