"""Local arrays from np.zeros and its kin."""

import numpy as np
import pytest
from like_python import agrees_with_python, kernel_of

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("doubles")

RANDOM = np.random.default_rng(0)


def test_a_scratch_array_of_run_time_length_is_private_to_its_iteration():
    @ti.kernel
    def commonest(labels: ti.types.ndarray(), kinds: int, out: ti.types.ndarray()):
        for i in out:
            counts = np.zeros(kinds, np.int32)
            for j in range(labels.shape[1]):
                counts[labels[i, j]] += 1
            out[i] = 0
            for k in range(kinds):
                out[i] = max(out[i], counts[k])

    labels, out = np.random.default_rng(0).integers(0, 11, (3000, 20), np.int32), np.zeros(3000, np.int32)
    commonest(labels, 11, out)
    assert out.tolist() == [np.bincount(row).max() for row in labels]


def test_rows_of_a_table_change_places():
    def edit_distances(words: np.ndarray, lengths: np.ndarray, target: np.ndarray, out: np.ndarray):
        for w, word in enumerate(words):
            n = lengths[w]
            above, row = np.empty(n + 1, dtype=np.int64), np.empty(n + 1, int)
            for j in range(n + 1):
                above[j] = j
            for i, letter in enumerate(target, 1):
                row[0] = i
                for j in range(1, n + 1):
                    row[j] = min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (letter != word[j - 1]))
                above, row = row, above
            out[w] = above[-1]

    words, lengths = RANDOM.integers(0, 4, (50, 12), np.uint8), RANDOM.integers(0, 13, 50)
    agrees_with_python(edit_distances, words, lengths, words[0], np.zeros(50, np.int64))


def test_an_array_takes_over_from_one_of_the_same_iteration():
    def pascal(n: int) -> float:
        row = np.full(n, 0.1)
        step = 0
        while step < 5:
            following = row.copy()
            following[1:] += row[:-1]
            row = following
            following[0] = step
            step += 1
        return row.sum()

    agrees_with_python(pascal, 9)


def test_an_array_of_the_serial_code_is_shared_by_the_parallel_loops():
    def commonest(x: np.ndarray, rows: int, columns: int) -> int:
        counts = np.zeros((rows, columns), "i4")
        for k in range(x.size):
            counts[x[k] // columns, x[k] % columns] += 1
        return counts.max() + counts[-1].argmin() + np.ones_like(counts, np.bool_).sum()

    agrees_with_python(commonest, RANDOM.integers(0, 35, 100_000), 5, 7)


def test_a_constant_array_that_gets_no_name_is_still_pythons():
    @ti.kernel
    def constants() -> ti.math.vec3:
        ones = ti.static(np.ones(3))
        return ti.Vector(np.full(3, 2.0) / 4) + ti.static(ones.sum()) * ti.Vector(np.zeros(3) + 1)

    assert constants().to_list() == [3.5] * 3


@pytest.mark.parametrize("length", ["n", "4", "1", "(2, n)"])
def test_an_index_outside_is_dropped(length, tmp_path):
    first = "[0]" * length.startswith("(")
    kernel = kernel_of(
        f"for i in a:|    s = np.ones({length})|    s{first}[n + i] = 9|    a[i] = s.max() + s{first}[i - 99]", tmp_path
    )
    with pytest.warns(RuntimeWarning, match="out of range"):
        kernel(a := np.zeros(20), 4)
    assert (a == 1).all()


@pytest.mark.parametrize(
    ("shape", "error"),
    [
        ("n - 9", ValueError),
        ("(n, 2**30, 2**30, 2**30)", MemoryError),
        ("n * 2**29", MemoryError),
        ("ti.i64(n) << 32", MemoryError),
    ],
)
def test_a_length_that_cannot_be_is_an_error(shape, error, tmp_path):
    with pytest.raises(error):
        kernel_of(f"for i in a:|    a[i] = np.zeros({shape}).max()", tmp_path)(np.zeros(20), 2)


@pytest.mark.parametrize(
    ("statements", "advice"),
    [
        ("s = np.zeros(n / 2)", "integers"),
        ("s = np.zeros(n, complex)", "integers, floats"),
        ("s = np.arange(3)", "np.zeros"),
        ("s, t = np.zeros(n), np.ones(n)|alias = s[1:]|while n:|    s, t = t, s", "Copy the elements"),
        ("real(n)", "constant size"),
    ],
)
def test_what_scratch_arrays_cannot_do_is_explained(statements, advice, tmp_path):
    @ti.real_func
    def real(n: int):
        _ = np.zeros(n)

    with pytest.raises(ti.TaichiCompilationError, match=advice):
        kernel_of(statements, tmp_path, real=real)(np.zeros(3), 1)


def test_derivatives_flow_through_an_array():
    x, y = (ti.field(ti.f64, 20, needs_grad=True, needs_dual=True) for _ in range(2))

    @ti.kernel
    def powers():
        for i in x:
            terms = np.ones(i % 5 + 1)
            for k in range(1, len(terms)):
                terms[k] = terms[k - 1] * x[i]
            y[i] = terms[-1]

    x.fill(3)
    slopes = [i % 5 * 3.0 ** (i % 5 - 1) for i in range(20)]
    with ti.ad.FwdMode(loss=y, param=x, seed=[1] * 20):
        powers()
    y.grad.fill(1)
    powers.grad()
    assert y.dual.to_numpy().tolist() == x.grad.to_numpy().tolist() == slopes
