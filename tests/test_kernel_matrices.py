"""Vectors and matrices in kernels, against NumPy."""

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("runtime")


@pytest.mark.parametrize("n", [2, 3, 4])
def test_methods_match_numpy(n):
    matrix, vector = ti.types.matrix(n, n, ti.f64), ti.types.vector(n, ti.f64)

    @ti.kernel
    def run(ms: ti.types.ndarray(matrix), vs: ti.types.ndarray(vector), out: ti.types.ndarray()):
        for i in ms:
            m, v = ms[i], vs[i]
            u = m.inverse() @ v + v @ m.transpose() - v.normalized()
            extremes = (m * v.outer_product(u)).max() + m.min()
            results = [m.determinant(), m.trace(), m.norm(), u.dot(v), (m @ m).sum(), extremes, (v > 0).all()]
            for k, result in ti.static(enumerate(results)):
                out[i, k] = result

    def expected(m, v):
        u = np.linalg.solve(m, v) + m @ v - v / np.linalg.norm(v)
        extremes = (m * np.outer(v, u)).max() + m.min()
        return [np.linalg.det(m), m.trace(), np.linalg.norm(m), u @ v, (m @ m).sum(), extremes, (v > 0).all()]

    random = np.random.default_rng(n)
    ms, vs, out = random.normal(size=(19, n, n)), random.normal(size=(19, n)), np.zeros((19, 7))
    run(ms, vs, out)
    np.testing.assert_allclose(out, list(map(expected, ms, vs)), rtol=1e-9)


def test_slices_swizzles_and_run_time_indices_can_be_assigned():
    cells = ti.Matrix.field(3, 3, ti.i32, shape=20)

    @ti.kernel
    def run():
        for i in cells:
            v = ti.math.ivec3(i, [1, 2])
            v.zx = v.xz
            v[i % 3] += 100
            cells[i] = ti.Matrix.diag(3, i)
            cells[i][i % 3, :] += v
            cells[i][:2, 2] = ti.Vector([7, 8, 9])[i % 3]

    def expected(i):
        m, v = np.diag([i] * 3), np.array([2, 1, i])
        v[i % 3] += 100
        m[i % 3] += v
        m[:2, 2] = 7 + i % 3
        return m

    run()
    np.testing.assert_array_equal(cells.to_numpy(), [expected(i) for i in range(20)])


def test_makers():
    @ti.kernel
    def run(axis: int) -> ti.types.matrix(3, 2, float):
        unit = ti.Vector.unit(3, axis)
        return ti.Matrix.cols([unit, unit.cross([0, 0, 2])]) + ti.Matrix.one(float, 3, 2) @ ti.Matrix.identity(int, 2)

    assert run(1).to_list() == [[1, 3], [2, 1], [1, 1]]


def test_each_axis_of_a_matrix_is_checked_under_debug(runtime):
    runtime(debug=True)

    @ti.kernel
    def pick(i: int, j: int) -> int:
        return ti.Matrix([[1, 2], [3, 4]])[i, j]

    assert pick(1, 0) == 3
    with pytest.raises(ti.TaichiAssertionError, match="index 2"):
        pick(0, 2)


def test_runtime_component_index_sees_store_from_enclosing_loop():
    cells = ti.Vector.field(4, ti.f32, shape=6)
    seen = ti.field(ti.f32, shape=6)

    @ti.kernel
    def advance():
        for c in range(6):
            cells[c][3] = cells[c][3] + 10.0
            for _outer in range(1):
                cells[c][3] = cells[c][3] - 3.0
                for inner in range(1):
                    lane = 1
                    if inner == 0:
                        lane = 3
                    seen[c] = cells[c][lane]

    advance()
    assert seen.to_numpy().tolist() == [7.0] * 6


def test_local_matrix_keeps_initial_entry_until_while_body_writes_it():
    trace = ti.field(ti.i32, shape=3)

    @ti.kernel
    def sweep():
        basis = ti.Matrix([[9, 0, 0], [0, 9, 0], [0, 0, 9]])
        marks = ti.Vector([0, 0, 0])
        pending = 1
        while pending == 1:
            trace[0] = basis[0, 0]
            pending = 0
            basis[0, 0] = -4
        ti.loop_config(serialize=True)
        for m in range(2):
            marks[m] = 3
        trace[1] = basis[0, 0]
        trace[2] = marks[0] + marks[1] + marks[2]

    sweep()
    assert trace.to_numpy().tolist() == [9, -4, 6]


def test_reassigned_local_vector_gives_new_component_after_branch():
    left = ti.Vector.field(2, ti.f32, shape=4)
    right = ti.Vector.field(2, ti.f32, shape=4)
    agree = ti.field(ti.i32, shape=4)

    @ti.func
    def heads_match(u, v, touch):
        current = u
        head = current[0]
        first = head
        if touch:
            first = first + 0
        current = v
        head = current[0]
        second = head
        return first == second

    @ti.kernel
    def compare(special: ti.i32):
        for k in range(4):
            u = left[k]
            v = right[k]
            agree[k] = 1 if heads_match(u, v, k == special) else 0

    left.from_numpy(np.array([[1, 0], [2, 0], [3, 0], [4, 0]], np.float32))
    right.from_numpy(np.array([[5, 0], [2, 9], [7, 0], [8, 0]], np.float32))
    compare(100)
    assert agree.to_numpy().tolist() == [0, 1, 0, 0]


def assert_orthonormal_eigenpairs(matrix, values, vectors):
    np.testing.assert_allclose(np.sort(values), np.linalg.eigvalsh(matrix), atol=1e-4)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(len(matrix)), atol=1e-4)
    np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=1e-4)


def test_sym_eig_of_diagonal_2x2_has_finite_eigenvectors():
    values = ti.Vector.field(2, ti.f32, shape=())
    vectors = ti.Matrix.field(2, 2, ti.f32, shape=())

    @ti.kernel
    def decompose(xx: ti.f32, yy: ti.f32):
        w, q = ti.sym_eig(ti.Matrix([[xx, 0.0], [0.0, yy]]))
        values[None] = w
        vectors[None] = q

    for xx, yy in [(7.0, 3.0), (3.0, 7.0)]:
        decompose(xx, yy)
        assert_orthonormal_eigenpairs(np.diag([xx, yy]), values.to_numpy(), vectors.to_numpy())


def test_many_fields_created_filled_and_read_in_a_loop(runtime):
    runtime(debug=True)
    for generation in range(64):
        cloud = ti.Vector.field(3, ti.f32, shape=1024)
        cloud.fill(1.5)
        assert np.array_equal(cloud.to_numpy(), np.full((1024, 3), 1.5)), generation


def test_a_wild_row_does_not_wrap_into_the_matrix():
    @ti.kernel
    def poke(row: int) -> int:
        m = ti.Matrix.zero(int, 2, 2)
        m[row, 0] += 1
        return m.sum()

    assert poke(1) == 1
    with pytest.warns(RuntimeWarning):
        assert [poke(-(2**31)), poke(2**31 - 1)] == [0, 0]


def test_a_large_matrix_starts_afresh_in_each_iteration():
    @ti.kernel
    def run(out: ti.types.ndarray()):
        for i in out:
            for k in range(3):
                m = ti.Matrix.identity(int, 6)
                m[i % 6, k] += 10
                out[i] += m.sum()

    out = np.zeros(20, np.int32)
    run(out)
    assert out.tolist() == [48] * 20
