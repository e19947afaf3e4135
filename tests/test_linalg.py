import gc
import io
import weakref

import numpy as np
import pytest
import scipy.io
import scipy.sparse

import taichi_go as ti


def sparse(dense, dtype=ti.f64):
    return ti.linalg.SparseMatrix(sm=scipy.sparse.csr_array(np.array(dense, float)), dtype=dtype)


def dense(matrix):
    return matrix.to_scipy().toarray()


def chain(n):
    return 2.5 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1)


@ti.func
def add_spring(builder: ti.types.sparse_matrix_builder(), a, b):
    for end, other in ti.static(((a, b), (b, a))):
        builder[end, end] += 1
        builder[end, other] -= ti.u8(1)


@ti.kernel
def assemble(builder: ti.types.sparse_matrix_builder(), springs: ti.i32):
    for k in range(springs):
        add_spring(builder, k, k + 1)


def test_threads_fill_a_builder_again_and_again(runtime):
    n = 20_000
    builder = ti.linalg.SparseMatrixBuilder(n, n, max_num_triplets=4 * n)
    want = scipy.sparse.diags([-1.0, np.r_[1, np.full(n - 2, 2.0), 1], -1.0], [-1, 0, 1], shape=(n, n))
    for _ in range(2):
        assemble(builder, n - 1)
        assert abs(builder.build().to_scipy() - want).max() == 0


def test_a_builder_reports_misuse_and_stays_usable(fresh, capsys):
    builder = ti.linalg.SparseMatrixBuilder(3, 3, max_num_triplets=12)
    assemble(builder, 1000)
    with pytest.raises(ti.TaichiRuntimeError, match="4000 updates, but has max_num_triplets=12"):
        builder.build()
    assemble(builder, 3)
    with pytest.raises(ti.TaichiRuntimeError, match=r"3\] is outside the 3x3"):
        builder.build()
    with pytest.raises(TypeError, match="needs a SparseMatrixBuilder"):
        assemble(ti.field(ti.f32, (3, 3)), 1)
    builder[2, 0] -= 1.5
    builder.print_triplets()
    assert capsys.readouterr().out.endswith("n=3, m=3, num_triplets=1 (max=12)\n[2, 0] = -1.5\n")
    assert builder.build()[2, 0] == -1.5

    gone = weakref.ref(builder._values)
    del builder
    gc.collect()
    assert gone() is None


def test_a_kernel_may_only_add_to_a_builder(fresh):
    @ti.kernel
    def misuse(builder: ti.types.sparse_matrix_builder(), how: ti.template()):
        if ti.static(how == 0):
            builder[0, 0] = 1
        elif ti.static(how == 1):
            builder[0, 0] *= 2
        else:
            builder[0] += 1

    for how, line in enumerate([r"\[0, 0\] = 1", r"\*= 2", r"\[0\] \+= 1"]):
        with pytest.raises(ti.TaichiCompilationError, match=line + r"(?s:.*)(sparse matrix builder|SparseMatrixEntry)"):
            misuse(ti.linalg.SparseMatrixBuilder(1, 1, 1), how)


def test_matrix_arithmetic(fresh, tmp_path):
    a, b = np.random.default_rng(1).integers(-1, 2, (2, 3, 4)).astype(float)
    A, B = sparse(a), sparse(b)
    for got, want in [(A + B, a + b), (A - B, a - b), (A * B, a * b), (np.float32(2) * A, 2 * a), (-A * 3, -3 * a)]:
        np.testing.assert_array_equal(dense(got), want)
    np.testing.assert_array_equal(dense(A @ B.transpose()), a @ b.T)
    x = ti.ndarray(ti.f64, 4)
    x.from_numpy(np.arange(4))
    np.testing.assert_array_equal((A @ x).to_numpy(), a @ np.arange(4))

    transposed = A.transpose()
    A[0, 0] = 7
    A += B
    assert (A[0, 0], transposed[0, 0]) == (7 + b[0, 0], a[0, 0])
    A.mmwrite(tmp_path / "a.mtx")
    np.testing.assert_array_equal(scipy.io.mmread(io.BytesIO((tmp_path / "a.mtx").read_bytes())).toarray(), dense(A))
    A.build_from_ndarray(np.array([[0, 1, 2], [0, 1, 10], [2, 3, -1]]))
    assert str(A) == "[ 0, 12,  0,  0]\n[ 0,  0,  0,  0]\n[ 0,  0,  0, -1]"


def test_shapes_that_do_not_match(fresh):
    A = sparse(np.ones((2, 3)))
    for mistake in (lambda: A + A.transpose(), lambda: A @ A, lambda: A @ np.ones(2), lambda: A * sparse([[1]])):
        with pytest.raises(ti.TaichiRuntimeError, match="2x3"):
            mistake()
    with pytest.raises(ti.TaichiRuntimeError, match="square"):
        ti.linalg.SparseSolver().compute(A)
    with pytest.raises(IndexError, match="outside"):
        A[2, 0]


@pytest.mark.parametrize("solver_type", ["LLT", "LDLT", "LU"])
@pytest.mark.parametrize("dtype, tolerance", [(ti.f32, 1e-5), (ti.f64, 1e-13)])
def test_direct_solvers(fresh, solver_type, dtype, tolerance):
    matrix, b = chain(30), np.linspace(1, 2, 30)
    solver = ti.linalg.SparseSolver(dtype, solver_type)
    solver.compute(sparse(matrix if solver_type == "LU" else np.tril(matrix), dtype))
    np.testing.assert_allclose(solver.solve(b), np.linalg.solve(matrix, b), rtol=tolerance)
    assert solver.info()

    for singular in ([[1, 2], [2, 4]], np.outer([0.1, 0.7], [0.1, 0.7]), [[0, 0], [0, 1]]):
        solver.compute(sparse(singular, dtype))
        with pytest.raises(ti.TaichiRuntimeError, match="singular"):
            solver.solve(np.ones(2))
    assert not solver.info()
    with pytest.raises(ti.TaichiRuntimeError, match="infinity"):
        solver.compute(sparse([[np.inf]], dtype))
    with pytest.raises(ti.TaichiRuntimeError, match="no factorisation"):
        solver.solve(np.ones(2))

    solver.compute(sparse([[1e20, 1], [1, 1e-10]], dtype))  # Badly scaled is not singular.
    np.testing.assert_allclose(solver.solve(np.array([1e20, 1.0]))[0], 1, rtol=1e-5)


def closed_box(side, conductances=1.0):
    """The Laplacian of a square whose walls let nothing through. Any constant can be added to a solution."""
    scipy_sparse = pytest.importorskip("scipy.sparse")
    line, same = scipy_sparse.diags([-1.0, 1.0], [0, 1], (side - 1, side)), scipy_sparse.identity(side)
    gradient = scipy_sparse.vstack([scipy_sparse.kron(line, same), scipy_sparse.kron(same, line)])
    return gradient.T @ scipy_sparse.diags(conductances * np.ones(gradient.shape[0])) @ gradient


@pytest.mark.parametrize("solver_type", ["LLT", "LDLT", "LU"])
@pytest.mark.parametrize("dtype, tolerance", [(ti.f32, 1e-3), (ti.f64, 1e-10)])
@pytest.mark.parametrize("side", [2, 4, 16, 50])
@pytest.mark.parametrize("is_uniform", [True, False])
def test_pressure_is_solved_between_closed_walls(fresh, solver_type, dtype, tolerance, side, is_uniform):
    random = np.random.default_rng(side)
    laplacian = closed_box(side, 1.0 if is_uniform else random.uniform(0.5, 2, 2 * side * (side - 1)))
    divergence = random.normal(size=side * side)
    divergence -= divergence.mean()
    solver = ti.linalg.SparseSolver(dtype, solver_type)
    solver.compute(ti.linalg.SparseMatrix(sm=laplacian, dtype=dtype))
    pressure = solver.solve(divergence.astype(np.float32) if dtype is ti.f32 else divergence)
    np.testing.assert_allclose(laplacian @ pressure, divergence, atol=tolerance)
    assert solver.info() and not solver.solve(0 * divergence).any()
    with pytest.raises(ti.TaichiRuntimeError, match="no solution"):
        solver.solve(divergence + 1)
    assert not solver.info()


@pytest.mark.parametrize(
    "matrix",
    [[[0, 1], [0, 0]], [[1, 2, 3], [4, 5, 6], [7, 8, 9]], [[0, 0], [0, 0]], [[1e12, -1e12], [-1e-9, 1e-9]]]
    + [[[1, -1, 0, 0, 0], [-1, 1, 0, 0, 0], [0, 0, -3, 3, 0], [0, 0, 3, -3, 0], [0, 0, 0, 0, 0]]],
)
def test_any_singular_system_with_a_solution_is_solved(fresh, matrix):
    b = np.array(matrix, float) @ np.arange(1, len(matrix) + 1)
    solver = ti.linalg.SparseSolver(ti.f64, "LU")
    solver.compute(sparse(matrix, ti.f64))
    np.testing.assert_allclose(matrix @ solver.solve(b), b, rtol=1e-9)


def test_a_symmetric_solver_warns_of_an_unsymmetric_matrix(fresh):
    with pytest.warns(RuntimeWarning, match="not symmetric"):
        ti.linalg.SparseSolver().factorize(sparse([[2, 1], [0, 2]]))


def test_sparse_cg(fresh):
    matrix, b = chain(100), np.linspace(-1, 1, 100)
    x, converged = ti.linalg.SparseCG(sparse(matrix), b, atol=1e-10).solve()
    assert converged
    np.testing.assert_allclose(matrix @ x, b, atol=1e-9)
    assert not ti.linalg.SparseCG(sparse(matrix), b, max_iter=2).solve()[1]
    assert ti.linalg.SparseCG(sparse(matrix), b, x0=x, max_iter=1).solve()[1]


@pytest.mark.parametrize("solve, wind", [("MatrixFreeCG", 0.0), ("MatrixFreeBICGSTAB", 0.5)])
def test_matrix_free_solvers(runtime, solve, wind):
    n, solve = 50, getattr(ti.linalg, solve)
    b, x = (ti.field(ti.f64, n, offset=-10) for _ in range(2))
    b.from_numpy(np.cos(np.arange(n)))

    @ti.kernel
    def multiply(v: ti.template(), product: ti.template()):
        for i in v:
            product[i] = 2.5 * v[i] - (1 + wind) * (v[i - 1] if i > -10 else 0) - (v[i + 1] if i < n - 11 else 0)

    operator = ti.linalg.LinearOperator(multiply)
    assert not solve(operator, b, x, maxiter=2)
    assert solve(operator, b, x, tol=1e-12)
    np.testing.assert_allclose((chain(n) - wind * np.eye(n, k=-1)) @ x.to_numpy(), b.to_numpy(), atol=1e-10)
    assert solve(operator, b, x, maxiter=0)

    assert not solve(ti.linalg.LinearOperator(lambda v, product: product.fill(0)), b, x)
    assert np.isfinite(x.to_numpy()).all()
    with pytest.raises(ti.TaichiRuntimeError, match="shape"):
        solve(operator, b, ti.field(ti.f64, n + 1))
