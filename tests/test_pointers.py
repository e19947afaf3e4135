"""A kernel of scalars as a C function pointer."""

import math
import sys

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("doubles")


@ti.kernel
def share(whole: ti.f64, parts: ti.i32) -> ti.f64:
    return whole * (100 // parts)


def test_scipy_integrates_a_compiled_function():
    integrate = pytest.importorskip("scipy.integrate")

    @ti.kernel
    def bell(x: ti.f64) -> ti.f64:
        return ti.exp(-x * x)

    area, _ = integrate.quad(sys.modules["scipy"].LowLevelCallable(bell.compile(0.0).ctypes), -9, 9)
    assert area**2 == pytest.approx(math.pi)


def test_numba_calls_it_even_after_a_reset():
    numba = pytest.importorskip("numba")
    pointer = share.compile(0, 1).ctypes
    ti.reset()
    assert numba.njit(lambda: pointer(0.5, 4) + pointer(1.0, 100))() == 13.5


def test_a_failure_gives_nan_and_is_reported(monkeypatch):
    monkeypatch.setattr(sys, "unraisablehook", (reported := []).append)
    assert math.isnan(share.compile(0, 1).ctypes(1, 0)) and reported[0].exc_type is ZeroDivisionError


def test_an_array_is_refused():
    @ti.kernel
    def first(values: np.ndarray) -> float:
        return values[0]

    with pytest.raises(TypeError, match="takes `values`"):
        _ = first.compile(np.zeros(1)).ctypes
