"""NumPy's annotations, rows and slices, arithmetic on them, and enumerate and zip."""

import numpy as np
import pytest
from like_python import agrees_with_python, kernel_of

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("doubles")

RANDOM = np.random.default_rng(0)


def test_numpy_annotations_and_attributes():
    @ti.kernel
    def describe(a: np.ndarray, out: np.typing.NDArray[np.int32]):
        rows, columns = a.shape
        out[0], out[1], out[2], out[3], out[4] = rows, columns, a.size, a.ndim, len(a)

    out = np.zeros(5, np.int32)
    describe(np.zeros((3, 7)), out)
    assert out.tolist() == [3, 7, 21, 2, 3]


def test_rows_and_slices_are_views():
    @ti.func
    def total(values):
        result = 0.0
        for k in range(len(values)):
            result += values[k]
        return result

    @ti.kernel
    def fold(a: ti.types.ndarray(), stop: int, out: ti.types.ndarray()):
        for i in range(a.shape[0]):
            row = a[i]
            out[i] = total(row[1:stop]) + total(a[:, i]) + a[i][0]
        for i in range(a.shape[0]):
            a[i][::2][1] = -1.0

    a, out = np.arange(36.0).reshape(6, 6), np.zeros(6)
    expected = a[:, 1:4].sum(axis=1) + a.sum(axis=0) + a[:, 0]
    fold(a, 4, out)
    assert out.tolist() == expected.tolist()
    assert (a[:, 2] == -1).all() and (a == -1).sum() == 6


def test_enumerate_and_zip_over_arrays():
    @ti.kernel
    def weigh(a: ti.types.ndarray(), b: ti.types.ndarray()) -> float:
        total = 0.0
        for i, value in enumerate(a):
            total += i * value
        for x, y in zip(a, b):
            total += x * y
        return total

    a, b = np.arange(1000.0) + 1, np.full(900, 2.0)
    assert weigh(a, b) == (np.arange(1000) * a).sum() + 2 * a[:900].sum()


def test_a_numpy_annotation_checks_what_it_says():
    @ti.kernel
    def first(a: np.ndarray[tuple[int], np.dtype[np.float32]], b: np.typing.NDArray[np.floating]) -> float:
        return a[0] + b[0]

    assert first(np.ones(1, np.float32), np.ones(1)) == 2
    for wrong in (np.ones(1), np.ones((1, 1), np.float32)):
        with pytest.raises(ti.TaichiRuntimeTypeError, match="Argument `a`"):
            first(wrong, np.ones(1))


def test_every_slice_picks_what_pythons_does():
    def pick(a: np.ndarray, bounds: np.ndarray, out: np.ndarray):
        for i, (start, stop, step) in enumerate(bounds):
            for k, part in ti.static(enumerate((a[start:stop:step], a[start:stop], a[:stop:step], a[start::-1]))):
                out[i, k, 0] = len(part)
                out[i, k, 1 : 1 + len(part)] = part

    ends = [-(2**40), -6, -5, -1, 0, 2, 5, 6, 2**31]
    bounds = np.array([(start, stop, step) for start in ends for stop in ends for step in (-(2**33), -2, -1, 1, 3)])
    bounds = bounds.astype(np.int64)
    out = np.zeros((len(bounds), 4, 6))
    ti.kernel(pick)(a := np.arange(5.0) + 1, bounds, out)
    for (start, stop, step), rows in zip(bounds.tolist(), out):
        for row, part in zip(rows, (a[start:stop:step], a[start:stop], a[:stop:step], a[start::-1])):
            assert row[: 1 + len(part)].tolist() == [len(part), *part]


def test_an_index_outside_a_view_reaches_no_other_element(doubles):
    @ti.kernel
    def poke(a: np.ndarray, k: int) -> float:
        row, middle = a[0], a[1, 1:3]
        row[k + 2] = -1.0
        middle[k] = -1.0
        return middle[k]

    a = np.ones((3, 4))
    with pytest.warns(RuntimeWarning, match="out of range") as caught:
        assert poke(a, 2) == 0
    assert len(caught) == 3 and (a == 1).all()
    doubles(debug=True)
    with pytest.raises(ti.TaichiAssertionError, match="index 4 is out of bounds for an axis of length 4"):
        poke(a, 2)


def test_a_loop_over_a_row_has_the_guards_of_the_plain_index():
    def checks(kernel):
        compiled = kernel.compile(np.ones((9, 9)))
        return sorted(
            line.split("checks=")[1][0] for line in compiled._show("lowered_ir").splitlines() if "checks=" in line
        )

    @ti.kernel
    def by_row(a: np.ndarray):
        for i in range(len(a)):
            row = a[i]
            for k in range(1, len(row)):
                row[k] += row[k - 1]

    @ti.kernel
    def by_index(a: np.ndarray):
        for i in range(len(a)):
            for k in range(1, a.shape[1]):
                a[i, k] += a[i, k - 1]

    assert checks(by_row) == checks(by_index) != []


def test_arithmetic_and_reductions_on_rows():
    def describe(x: np.ndarray, out: np.ndarray, shares: np.ndarray):
        for i, row in enumerate(x):
            e = np.exp(row - row.max())
            shares[i] = e / e.sum()
            out[i, :4] = row.mean(), min(row), np.argmax(-row), np.linalg.norm(row - x[0])
            out[i, 4] = row @ x.T[:, -1] + sum(np.where(row > 0.5, row, 0.25))
            out[i, 5] = int(np.any(row > 0.9)) + 2 * int((row > 0.1).all()) + (row * 9).astype(np.int32).sum()

    kernel = agrees_with_python(describe, *(arrays := (RANDOM.random((40, 7)), np.zeros((40, 6)), np.zeros((40, 7)))))
    assert "all threads" in kernel.compile(*arrays).explain()


def test_assignment_to_a_slice_reads_all_before_it_writes():
    def relax(u: np.ndarray):
        u[0, :] = 0
        u[..., -1] = u[:, -2]
        u[1:-1, 1:-1] = 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])
        u[1:] += u[:-1]
        u[2] = np.clip(u[2] + u[5], 0.5, None)
        u[:, :] = u.T - u[3]

    agrees_with_python(relax, RANDOM.random((40, 40)))


def test_a_row_serves_as_a_vector_of_its_length():
    x = ti.Vector.field(3, ti.f64, 5)

    @ti.kernel
    def convert(a: np.ndarray):
        for i in x:
            u, v, w = a[i]
            x[i] = a[i]
            a[i] = (x[i] + a[i]).zyx + ti.math.vec3(a[i]) + u * v * w

    convert(a := np.tile([1.0, 2.0, 3.0], (5, 1)))
    assert a.tolist() == [[13, 12, 11]] * 5
    with pytest.raises(ValueError, match="an axis of 4 meets one of 3"):
        convert(np.ones((5, 4)))


def test_iterators_take_fields_lists_and_ranges():
    x, weights = ti.field(ti.i32, 6), [3, 1, 4, 1, 5]

    @ti.kernel
    def combine(n: int) -> int:
        total = 0
        for i, (value, weight, k) in enumerate(zip(reversed(x), weights, range(n, 0, -2)), start=n):
            total += i * value * weight + k
        return total

    x.from_numpy(np.arange(6, dtype=np.int32))
    terms = enumerate(zip(range(5, -1, -1), weights, range(7, 0, -2)), 7)
    assert combine(7) == sum(i * value * weight + k for i, (value, weight, k) in terms)


@pytest.mark.parametrize(
    ("statements", "advice"),
    [
        ("for i in range(n):|    a[i] += 1", r"too few indices.*a\[i, :\]"),
        ("for x in a[n]:|    pass", "enumerate"),
        ("a[0, 0, 0] = 1", "2 axes"),
        ("a[0, n / 2 :] = 1", "must be integers"),
        ("a[0, ::0] = 1", "must not be zero"),
        ("row = a[0]|for i in range(n):|    row = a[i]", "use a new name"),
        ("row = a[0]|row = 1", r"row\[:\] = "),
        ("rows = [a[0], a[1]]|rows[0] = rows[1]", "only its elements"),
        ("rows = [a[0], a[1]]|rows = [a[1], a[0]]", "only its elements"),
        ("row = a[0] if n else a[1]", "One path gives"),
        ("row = early(a, n)", "return early"),
        ("real(a[n])", "only whole arrays"),
        ("x = a.sum(axis=0)", "whole array"),
        ("x = a @ a", "one axis each"),
        ("for x in ti.static(a[n]):|    pass", "only at run time"),
        ("for x in enumerate(n):|    pass", "run-time i32"),
        ("if a[n] > 0:|    pass", "condition"),
    ],
)
def test_what_views_cannot_do_is_explained(statements, advice, tmp_path):
    @ti.func
    def early(a, n):
        row = a[n + 1]
        if n > 0:
            return row
        return row

    @ti.real_func
    def real(row: np.ndarray):
        row[0] = 1.0

    with pytest.raises(ti.TaichiCompilationError, match=f"(?s)written.py.*{advice}"):
        kernel_of(statements, tmp_path, early=early, real=real)(np.ones((5, 5)), 1)


@pytest.mark.parametrize(
    ("statements", "problem"),
    [
        ("a[0] = a[1, n:]", "lengths differ"),
        ("a[0, 0] = a[0, :: n - 1][0]", "step"),
        ("a[0, 0] = a[0, n:n].min()", "empty"),
    ],
)
def test_what_numpy_refuses_at_run_time_is_a_value_error(statements, problem, tmp_path):
    a = np.ones((5, 5))
    with pytest.raises(ValueError, match=f"(?s)written.py.*{problem}"):
        kernel_of(statements, tmp_path)(a, 1)
    assert (a == 1).all()


@pytest.mark.parametrize("call", ["inner(a[0], a[1])", "cumsum(a[0])", "median(a[0])", "sort(a[0])", "arange(n)"])
def test_a_function_that_numpy_would_compute_on_one_stand_in_is_refused_by_name(call, tmp_path):
    with pytest.raises(ti.TaichiTypeError, match=f"(?s)written.py.*numpy.{call.partition('(')[0]} is not supported"):
        kernel_of(f"a[2, :] = np.{call}", tmp_path)(np.ones((5, 5)), 5)


def test_a_function_of_numpy_that_only_does_arithmetic_takes_a_scalar(tmp_path):
    a = np.full((1, 1), 2.0)
    kernel_of("a[0, 0] = np.polyval([1, 2, 3], a[0, 0])", tmp_path)(a, 0)
    assert a[0, 0] == 11
