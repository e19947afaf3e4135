"""Determinants, inverses and solutions of matrices beyond 4x4."""

import numpy as np
import pytest

import taichi_go as ti

Array = ti.types.ndarray()


def matrices(size):
    """Random ones that need pivoting, a permutation among them."""
    random = np.random.default_rng(size)
    a = random.normal(size=(19, size, size))
    a[:, 0, 0], a[1] = 0, np.eye(size)[::-1]
    return a, random.normal(size=(19, size))


@pytest.mark.parametrize("size", [5, 6, 12])
def test_determinant_inverse_and_solve(fresh, size):
    square, column = (
        ti.types.ndarray(ti.types.matrix(size, size, ti.f64)),
        ti.types.ndarray(ti.types.vector(size, ti.f64)),
    )

    @ti.kernel
    def analyse(a: square, b: column, determinants: Array):
        for k in a:
            determinants[k], b[k], a[k] = a[k].determinant(), ti.solve(a[k], b[k]), a[k].inverse()

    (a, b), determinants = matrices(size), np.zeros(19)
    expected = np.linalg.inv(a), np.linalg.solve(a, b[..., None])[..., 0], np.linalg.det(a)
    analyse(a, b, determinants)
    for got, wanted in zip((a, b, determinants), expected):
        np.testing.assert_allclose(got, wanted, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("size", [5, 8])
def test_integer_and_singular_matrices(runtime, size):
    @ti.kernel
    def analyse(a: ti.types.matrix(size, size, ti.i32)) -> tuple[ti.i32, ti.f32, ti.f32]:
        return a.determinant(), a.cast(float).determinant(), a.inverse()[1, 2]

    a = np.random.default_rng(0).integers(-9, 10, (size, size))
    whole, real, entry = analyse(a)
    assert whole == round(np.linalg.det(a))
    assert (real, entry) == pytest.approx((whole, np.linalg.inv(a)[1, 2]), rel=1e-4)
    a[:, 1] = 0
    whole, real, entry = analyse(a)
    assert (whole, real) == (0, 0) and not np.isfinite(entry)


def test_gradients(fresh):
    fresh(default_fp=ti.f64)
    a, loss = ti.Matrix.field(5, 5, float, 19, needs_grad=True), ti.field(float, (), needs_grad=True)

    @ti.kernel
    def measure():
        for k in a:
            loss[None] += a[k].determinant() + a[k].inverse().trace() + ti.solve(a[k], ti.Vector.one(float, 5)).sum()

    values, _ = matrices(5)
    a.from_numpy(values)
    with ti.ad.Tape(loss):
        measure()
    flipped = np.linalg.inv(values).transpose(0, 2, 1)
    expected = np.linalg.det(values)[:, None, None] * flipped - flipped @ (np.eye(5) + 1) @ flipped
    np.testing.assert_allclose(a.grad.to_numpy(), expected, rtol=1e-8, atol=1e-10)


@pytest.mark.parametrize("use", [lambda m: m.inverse(), lambda m: m.determinant(), lambda m: ti.solve(m, m[0, :])])
def test_beyond_the_limit(fresh, use):
    @ti.kernel
    def run(x: float):
        use(ti.Matrix.diag(13, x))

    with pytest.raises(ti.TaichiCompilationError, match="12x12"):
        run(1)


def test_debug_mode_reports_a_singular_system(fresh):
    fresh(debug=True)

    @ti.kernel
    def run(x: float) -> float:
        return ti.solve(ti.Matrix.diag(5, x), ti.Vector.one(float, 5))[0]

    assert run(2) == 0.5
    with pytest.raises(AssertionError, match="singular"):
        run(0)
