"""The functions of math, NumPy and scipy.special on run-time values. test_math_accuracy.py measures the last bits."""

import itertools
import math

import numpy as np
import pytest
from scipy import special
from systems import needs_fma

import taichi_go as ti

DTYPES = [np.float32, np.float64]


@ti.kernel
def tabulate(functions: ti.template(), x: ti.types.ndarray(), y: ti.types.ndarray(), out: ti.types.ndarray()):
    for i in x:
        for k in ti.static(range(len(functions))):
            out[k, i] = functions[k](x[i], y[i])


def table(functions, x, y=None):
    out = np.zeros((len(functions), len(x)), x.dtype)
    tabulate(tuple(functions), x, x if y is None else y, out)
    return out


def of_first(function):
    @ti.pyfunc
    def first(x, _):
        return function(x)

    return first


@ti.pyfunc
def shifted(x):
    return math.acosh(x + 2) + math.hypot(x, 2, x)


@ti.pyfunc
def reflected(x):
    return math.lgamma(x / 2 - 3.75)


@ti.pyfunc
def linear(x):
    return math.ldexp(x, 3) + math.remainder(6.5, x + 2) + math.fsum([x, 4, x])


@ti.pyfunc
def of_sequences(x, y):
    return math.dist((x, 1), (y, x)) + math.fsum([1e30, x, -1e30, y]) + math.prod([x, y, 3])


@ti.pyfunc
def of_bits(x, y):
    return math.frexp(x)[0] + np.frexp(y)[1] + math.isclose(x, y, rel_tol=0.5) + (math.nextafter(1, x) - 1) * 2.0**52


SLOPES = {
    math.erf: lambda x: 2 / np.sqrt(np.pi) * np.exp(-x * x),
    math.erfc: lambda x: -2 / np.sqrt(np.pi) * np.exp(-x * x),
    math.lgamma: special.digamma,
    math.gamma: lambda x: special.gamma(x) * special.digamma(x),
    math.log1p: lambda x: 1 / (1 + x),
    math.expm1: np.exp,
    math.log2: lambda x: 1 / (x * np.log(2)),
    math.log10: lambda x: 1 / (x * np.log(10)),
    math.sinh: np.cosh,
    math.cosh: np.sinh,
    math.asinh: lambda x: 1 / np.hypot(x, 1),
    math.atanh: lambda x: 1 / (1 - x * x),
    math.atan: lambda x: 1 / (1 + x * x),
    special.digamma: lambda x: special.polygamma(1, x),
    special.expit: lambda x: special.expit(x) * special.expit(-x),
    special.logit: lambda x: 1 / (x * (1 - x)),
    special.ndtr: lambda x: np.exp(-x * x / 2) / np.sqrt(2 * np.pi),
    np.cbrt: lambda x: np.cbrt(x) / (3 * x),
    (lambda x: np.logaddexp(x, x)): np.ones_like,
    shifted: lambda x: 1 / np.sqrt((x + 1) * (x + 3)) + 2 * x / np.sqrt(2 * x * x + 4),
    reflected: lambda x: special.digamma(x / 2 - 3.75) / 2,
    linear: lambda x: 10 - np.rint(6.5 / (x + 2)),
}


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 2e-6), (np.float64, 1e-14)])
def test_values_and_derivatives(fresh, dtype, tolerance):
    functions, kind = list(SLOPES), ti.f32 if dtype is np.float32 else ti.f64
    x, y = (ti.field(kind, (len(functions), 200), needs_grad=True, needs_dual=True) for _ in range(2))

    @ti.kernel
    def apply():
        for i in range(200):
            for k in ti.static(range(len(functions))):
                y[k, i] = functions[k](x[k, i])

    points = np.geomspace(1e-12, 0.9, 200).astype(dtype)
    x.from_numpy(np.tile(points, (len(functions), 1)))
    with ti.ad.FwdMode(y, x, seed=np.ones(x.shape)):
        apply()
    y.grad.fill(1)
    apply.grad()
    for k, (function, slope) in enumerate(SLOPES.items()):
        np.testing.assert_allclose(y.to_numpy()[k], [function(p) for p in points.tolist()], rtol=tolerance)
        for derivative in (x.grad, y.dual):
            np.testing.assert_allclose(derivative.to_numpy()[k], slope(points.astype(float)), rtol=10 * tolerance)


@pytest.mark.parametrize("dtype", DTYPES)
def test_exact_functions_on_every_kind_of_float(runtime, dtype):
    runtime(fast_math=False)
    limits = np.finfo(dtype)
    sizes = np.array([0, 0.5, 1, 1.5, 2, 3, 7.25, 1e10, limits.max, np.inf], dtype)
    x, y = np.array(list(itertools.product([*sizes, *-sizes, dtype("nan")], repeat=2))).T.copy()
    functions = [np.copysign, np.fmod, np.nextafter, of_first(np.signbit)]
    functions += [of_first(lambda x: np.modf(x)[0]), of_first(lambda x: np.modf(x)[1])]
    functions += [of_first(lambda x, n=n: np.ldexp(x, n)) for n in (-3, 200, -5000, 2**31 - 1)]
    with np.errstate(all="ignore"):
        expected = [function(x, y) for function in functions]
    expected.append([math.remainder(a, b) if math.isfinite(a) and b else np.nan for a, b in zip(x, y)])
    expected.append(list(map(math.isclose, x, y)))
    got, expected = table([*functions, math.remainder, math.isclose], x, y), np.array(expected, dtype)
    np.testing.assert_array_equal(got, expected)
    assert np.argwhere((got == 0) & (np.signbit(got) != np.signbit(expected))).tolist() == []


@pytest.mark.parametrize("dtype", DTYPES)
@needs_fma
def test_whole_results_are_exact(fresh, dtype):
    n = np.arange(1, 15 if dtype is np.float32 else 24)
    assert table([of_first(math.gamma)], n.astype(dtype))[0].tolist() == [math.factorial(k - 1) for k in n]
    for function, inverse in [(math.log10, 10.0**n), (math.log2, 2.0**n), (np.cbrt, n**3)]:
        assert table([of_first(function)], inverse.astype(dtype))[0].tolist() == n.tolist()


@pytest.mark.parametrize("dtype", DTYPES)
def test_digamma_is_as_close_as_the_manual_says(fresh, dtype):
    x = np.concatenate([np.geomspace(1e-30, 1e30, 2000), np.linspace(0.01, 12, 4000)]).astype(dtype)
    exact = special.digamma(x.astype(float))
    error = abs(table([of_first(special.digamma)], x)[0] - exact)
    assert (error <= 8 * np.spacing(np.maximum(abs(exact), 1).astype(dtype))).all()


def test_other_names_and_forms(fresh):
    functions = [np.logaddexp, np.logaddexp2, np.float_power, np.hypot, of_sequences, of_bits]
    functions += map(of_first, [np.arcsinh, np.reciprocal, np.spacing, math.ulp, special.gammaln, special.exp10])
    x, y = np.array([0.25, 3, 40]), np.array([2.5, 3, -9])
    expected = [[function(a, b) for a, b in zip(x, y)] for function in functions]
    np.testing.assert_allclose(table(functions, x, y), expected, rtol=1e-14)


def test_integers_halves_and_vectors(fresh):
    @ti.kernel
    def run(n: ti.i32, half: ti.f16, v: ti.math.vec2) -> ti.types.vector(6, ti.f32):
        return [math.gamma(n), math.erf(half), *special.erf(v), *np.hypot(v, 4)]

    expected = [24, math.erf(0.5), math.erf(3), math.erf(-1), 5, math.sqrt(17)]
    assert run(5, 0.5, [3, -1]).to_list() == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("misuse", "advice"),
    [
        (special.j0, "docs/math.md"),
        (lambda x: np.exp(x, dtype=float), "keyword"),
        (lambda x: np.ldexp(1, x), "integ"),
    ],
)
def test_what_is_not_supported_says_so(fresh, misuse, advice):
    with pytest.raises(ti.TaichiTypeError, match=advice) as caught:
        table([of_first(misuse)], np.ones(3))
    assert "return function(x)" in str(caught.value)
