"""A run-time index into a NumPy array, a list or a constant matrix."""

import numpy as np
import pytest
from like_python import agrees_with_python, kernel_of

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("doubles")

WEIGHTS = np.array([[1.0, 2.0, 1.0], [2.0, 4.0, 2.0]])


def test_a_global_array_is_a_constant_table():
    @ti.kernel
    def look_up(out: ti.types.ndarray()):
        for i in out:
            out[i] = WEIGHTS[i % 2, i % 3]

    out, i = np.zeros(100), np.arange(100)
    look_up(out)
    assert out.tolist() == WEIGHTS[i % 2, i % 3].tolist()


def test_python_list_of_numbers_takes_a_run_time_index():
    shuffle = [3, 0, 4, 1, 2]
    gains = (0.5, 1.0, 2.0, 4.0, 8.0)
    out = ti.field(ti.f32, shape=20)

    @ti.kernel
    def look_up():
        for i in out:
            out[i] = gains[shuffle[i % 5]]

    look_up()
    assert out.to_numpy().tolist() == [gains[shuffle[i % 5]] for i in range(20)]


def test_python_list_of_fields_takes_a_run_time_index():
    frames = [ti.field(ti.i32, shape=4) for _ in range(3)]

    @ti.kernel
    def total(frame: ti.i32) -> ti.i32:
        found = 0
        for i in range(4):
            found += frames[frame][i]
        return found

    for number, frame in enumerate(frames):
        frame.fill(number + 1)
    assert [total(number) for number in range(3)] == [4, 8, 12]


def test_a_table_keeps_its_type_and_has_rows():
    mixers = (np.arange(2000, dtype=">u4") * 0x9E3779B1).astype(">u4")[::-1]
    steps, kinds = [(-1, 0), (1, 0), (0, 2)], [(3, 0.5), (2, 1.5)]
    stock = np.array([("bolt", 4), ("nut", 7)], [("name", "U4"), ("count", "i2")])

    def look_up(codes: np.ndarray, out: np.ndarray):
        for i in range(len(codes)):
            code = np.uint32(0xFFFFFFFF)
            code = mixers[i * 9] ^ (code >> 8)
            dx, dy = steps[i % 3]
            shift, scale = kinds[i % 2]
            row = WEIGHTS[i % 2]
            codes[i] = code >> shift
            out[i] = (
                dx + dy * scale + row[1:].sum() + WEIGHTS[-1, i % 3] + WEIGHTS[..., i % 3][0] + stock[i % 2]["count"]
            )

    agrees_with_python(look_up, np.zeros(200, np.uint32), np.zeros(200))


def test_constant_vectors_are_stored_once_for_all_kernels():
    numbers = [k * k % 61 for k in range(64)]
    squares = ti.Vector(numbers)

    @ti.func
    def pick(entries, k):
        return entries[k]

    @ti.kernel
    def by_name(out: np.ndarray):
        for i in out:
            out[i] = squares[i] + numbers[i]

    @ti.kernel
    def by_copy(out: np.ndarray):
        for i in out:
            local = ti.Vector(numbers)
            out[i] = local[i] + pick(local, i)

    trees = set()
    for kernel in (by_name, by_copy):
        kernel(out := np.zeros(64, np.int32))
        assert out.tolist() == [2 * number for number in numbers]
        compiled = kernel.compile(out)
        assert "len=64" not in compiled._show("lowered_ir")
        trees.update(compiled._instance.trees)
    assert len(trees) == 1


def test_a_vector_that_changes_later_is_no_table():
    @ti.kernel
    def rotate(n: int) -> int:
        v, total = ti.Vector([1, 2, 3]), 0
        ti.loop_config(serialize=True)
        for k in range(n):
            total += v[k % 3]
            v[1] = 10
        return total

    assert rotate(5) == 25


def test_an_index_that_unrolling_settles_gives_a_constant():
    @ti.kernel
    def weigh(out: np.ndarray):
        for i in out:
            for k in range(3):
                out[i] += WEIGHTS[1, k] * i

    weigh(out := np.zeros(9))
    assert out.tolist() == list(range(0, 72, 8))
    assert "storage=t" not in weigh.compile(out)._show("lowered_ir")


def test_fields_of_a_list_are_written_looped_over_and_filled():
    levels = [ti.Vector.field(2, ti.f64, (size, size), needs_grad=True) for size in (4, 2, 1)]

    @ti.kernel
    def coarsen(level: int):
        levels[level + 1].fill(0)
        for i, j in levels[level]:
            levels[level + 1][i // 2, j // 2][level] += levels[level][i, j].sum() * levels[level].shape[0]

    levels[0].fill(1)
    levels[2].fill(9)
    coarsen(0)
    coarsen(1)
    assert levels[2][0, 0].to_list() == [0, 256]
    levels[1].grad.fill(1)
    coarsen.grad(0)
    assert (levels[0].grad.to_numpy() == 4).all()


def test_a_list_of_variables_arrays_or_functions_takes_a_run_time_index():
    @ti.func
    def double(x):
        return 2 * x

    @ti.kernel
    def shuffle(a: np.ndarray, b: np.ndarray):
        for i in a:
            parts = [i, 10, 20]
            parts[i % 3] += 1
            [a, b][i % 2][i] = [double, ti.abs][i // 3](-sum(parts))

    shuffle(a := np.zeros(6), b := np.zeros(6))
    assert a.tolist() == [-62, 0, -66, 0, 35, 0] and b.tolist() == [0, -64, 0, 34, 0, 36]


@pytest.mark.parametrize("read", ["WEIGHTS[0, n]", "[1.5, 2.5, 3.5][n]", "fields[n][0]", "rows[0 * n][n]"])
def test_an_index_outside_reads_zero_or_fails_in_debug_mode(read, tmp_path, doubles):
    for debug in (False, True):
        doubles(debug=debug)
        names = {"WEIGHTS": WEIGHTS, "fields": [ti.field(ti.f64, 1)] * 2, "rows": [[1, 2, 3], [4, 5, 6]]}
        kernel, a = kernel_of(f"a[0] = 7 + {read}", tmp_path, **names), np.zeros(1)
        with pytest.raises(ti.TaichiAssertionError) if debug else pytest.warns(RuntimeWarning, match="out of range"):
            kernel(a, 3)
        assert a[0] == (0 if debug else 7)


@pytest.mark.parametrize(
    ("statements", "advice"),
    [
        ("WEIGHTS[n, n] = 1", "pass it as an argument"),
        ("numbers[n] += 1", "pass it as an argument"),
        ("x = [1, (2, 3)][n]", "like things"),
        ("x = [[1], [2, 3]][n]", "like things"),
        ("x = [][n]", "empty"),
        ("x = numbers[n / 2]", "integer"),
        ("x = words[n]", "integers, floats"),
        ("x = {1: 2}[n]", "known while compiling"),
    ],
)
def test_what_tables_cannot_do_is_explained(statements, advice, tmp_path):
    kernel = kernel_of(statements, tmp_path, WEIGHTS=WEIGHTS, numbers=[1, 2], words=np.array(["a", "b"]))
    with pytest.raises(ti.TaichiCompilationError, match=f"(?s)written.py.*{advice}"):
        kernel(np.zeros(1), 0)
