"""svd, polar_decompose, sym_eig, eig and solve against NumPy, on ordinary and on degenerate matrices."""

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.parametrize("dtype", [ti.f32, ti.f64])


def awkward_matrices(n, dtype):
    """Random, integer (so often singular or repeated), graded, clustered, huge and tiny matrices."""
    rng, count = np.random.default_rng(n), 300
    digits, extreme = np.finfo(dtype.numpy).precision + 2, 1e25 if dtype is ti.f32 else 1e250

    def orthogonal():
        return np.linalg.qr(rng.normal(size=(count, n, n)))[0]

    def small():
        return 10 ** rng.uniform(-digits, 0, (count, 1, n))

    ordinary = rng.normal(size=(count, n, n))
    kinds = [
        [np.zeros((n, n)), np.eye(n), -np.eye(n), np.ones((n, n)), np.diag(np.arange(n)), np.eye(n, k=1)],
        ordinary,
        ordinary * extreme,
        ordinary / extreme,
        ordinary[:, :, :1] * ordinary[:, :1, :],
        rng.integers(-1, 2, (count, n, n)),
        orthogonal() * small() @ orthogonal(),
        orthogonal() * (1 + small()) @ orthogonal(),
    ]
    return np.concatenate(kinds).astype(dtype.numpy)


def apply(function, matrices, *shapes):
    """Return each result of `function` for every matrix, in double precision."""
    dtype = ti.f32 if matrices.dtype == np.float32 else ti.f64
    given = ti.Matrix.field(*matrices.shape[1:], dtype, len(matrices))
    given.from_numpy(matrices)
    types = [(ti.types.vector if len(shape) == 1 else ti.types.matrix)(*shape, dtype) for shape in shapes]
    results = [ti.field(each, len(matrices)) for each in types]

    @ti.kernel
    def each_matrix():
        for i in given:
            parts = function(given[i])
            for k in ti.static(range(len(shapes))):
                results[k][i] = parts[k]

    each_matrix()
    return [result.to_numpy(dtype=np.float64) for result in results]


def assert_close(found, expected, dtype, like=None):
    """Allow an error of a few dozen roundings, relative to the size of each matrix of `like`."""
    size = 1 if like is None else np.abs(like).max(axis=(1, 2)).astype(np.float64)
    error = np.abs(found - expected).reshape(len(found), -1).max(axis=1)
    assert (error <= 40 * np.finfo(dtype.numpy).eps * size).all(), np.nanmax(error / np.maximum(size, 1e-300))


def transposed(matrices):
    return matrices.transpose(0, 2, 1)


@pytest.mark.parametrize("n", [2, 3])
def test_svd(runtime, n, dtype):
    A = awkward_matrices(n, dtype)
    U, S, V = apply(ti.svd, A, (n, n), (n, n), (n, n))
    values = np.einsum("kii->ki", S)
    assert_close(U * values[:, None, :] @ transposed(V), A, dtype, like=A)
    assert_close(np.abs(values), np.linalg.svd(A.astype(np.float64), compute_uv=False), dtype, like=A)
    assert (S == values[:, None, :] * np.eye(n)).all() and (np.diff(np.abs(values)) <= 0).all()
    assert (values[:, :2] >= 0).all()
    for factor in (U, V):
        assert_close(factor @ transposed(factor), np.eye(n), dtype)
    assert (np.linalg.det(V) > 0).all() and (n == 2 or (np.linalg.det(U) > 0).all())


@pytest.mark.parametrize("n", [2, 3])
def test_polar_decompose(fresh, n, dtype):
    A = awkward_matrices(n, dtype)
    R, S = apply(ti.polar_decompose, A, (n, n), (n, n))
    assert_close(R @ S, A, dtype, like=A)
    assert_close(R @ transposed(R), np.eye(n), dtype)
    assert (S == transposed(S)).all()
    assert_close(np.linalg.eigvalsh(S)[:, -1], np.linalg.norm(A.astype(np.float64), 2, (1, 2)), dtype, like=A)


@pytest.mark.parametrize("n", [2, 3])
def test_sym_eig(runtime, n, dtype):
    A = awkward_matrices(n, dtype)
    A = A + transposed(A)
    values, vectors = apply(ti.sym_eig, A, (n,), (n, n))
    ascending = np.linalg.eigvalsh(A.astype(np.float64))
    assert_close(values, ascending[:, ::-1] if n == 2 else ascending, dtype, like=A)
    assert_close(A @ vectors, vectors * values[:, None, :], dtype, like=A)
    assert_close(vectors @ transposed(vectors), np.eye(n), dtype)


def test_eig(fresh, dtype):
    A = awkward_matrices(2, dtype)
    values, vectors = apply(ti.eig, A, (2, 2), (4, 2))
    values, vectors = values[..., 0] + 1j * values[..., 1], vectors[:, ::2] + 1j * vectors[:, 1::2]
    assert_close(values.sum(axis=1), np.einsum("kii", A), dtype, like=A)
    assert_close(A @ vectors, vectors * values[:, None, :], dtype, like=A)
    assert_close(np.linalg.norm(vectors, axis=1), 1, dtype)


@pytest.mark.parametrize("n", [2, 3])
def test_solve_pivots(fresh, n, dtype):
    @ti.func
    def solve_for_row_sums(A):
        return (ti.solve(A, A @ ti.Vector.one(dtype, n)),)

    A = np.random.default_rng(0).integers(-2, 3, (500, n, n)).astype(dtype.numpy)
    A = A[np.abs(np.linalg.det(A)) > 0.5]
    assert_close(*apply(solve_for_row_sums, A, (n,)), 1, dtype, like=A)


def test_top_level_calls_and_explicit_types(fresh, dtype):
    @ti.kernel
    def largest(stretch: int) -> ti.f64:
        _, S, _ = ti.svd(ti.Matrix([[1, stretch, 0], [0, 1, 0], [0, 0, 1]]), dtype)
        return S[0, 0]

    @ti.kernel
    def too_large():
        ti.svd(ti.Matrix.identity(dtype, 4))

    assert largest(1) == pytest.approx((1 + 5**0.5) / 2, rel=8 * float(np.finfo(dtype.numpy).eps), abs=0)
    with pytest.raises(ti.TaichiCompilationError, match="2x2 or 3x3"):
        too_large()


def test_a_plane_body_at_rest_is_not_strained_by_rounding(runtime, dtype):
    noise = np.random.default_rng(0).uniform(-0.1, 0.1, (50, 2, 2)) * np.finfo(dtype.numpy).eps
    U, S, V = apply(ti.svd, (np.eye(2) + noise).astype(dtype.numpy), (2, 2), (2, 2), (2, 2))
    assert (S == np.eye(2)).all()
    assert (np.diagonal(U @ V.transpose(0, 2, 1), axis1=1, axis2=2) == 1).all()
