"""Values and sizes that are undefined behaviour in C. Here each gives a result, a warning or an exception."""

import itertools
import runpy
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from systems import needs_small_stacks

import taichi_go as ti

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

WILD = np.array([-(2**31), -(2**30), -65_537, -100, 100, 65_536, 2**29, 2**30, 2**31 - 1], np.int32)


def make_field(kind):
    if kind == "blocked":
        cells = ti.field(ti.i32)
        ti.root.dense(ti.ij, 2).dense(ti.ij, 4).place(cells)
        return cells
    return ti.field(
        ti.i32, shape=(8, 8), **{"plain": {}, "offset": {"offset": (-4, 3)}, "order": {"order": "ji"}}[kind]
    )


@ti.func
def stray(cells: ti.template(), i, j):
    cells[i, j] = 5
    cells[i, j] += 5
    return cells[i, j]


# Rows that are far enough out that no column brings the flat index back.
PAIRS = np.array([(i, j) for i in WILD for j in (0, 3, 7)] + [(3, j) for j in WILD], np.int32)


@pytest.mark.parametrize("kind", ["plain", "offset", "order", "blocked"])
def test_wild_indices_into_a_field(runtime, kind):
    cells = make_field(kind)

    @ti.kernel
    def visit(at: ti.types.ndarray()) -> ti.i32:
        seen = 0
        for k in range(at.shape[0]):
            seen += stray(cells, at[k, 0], at[k, 1])
        return seen

    assert visit(PAIRS) == 0
    assert not cells.to_numpy().any()


@pytest.mark.parametrize("view", [np.s_[8:16], np.s_[8:16, ::-1], np.s_[4:20:2, 2:6], np.s_[8:8]], ids=str)
def test_wild_indices_into_an_array(runtime, view):
    @ti.kernel
    def visit(cells: ti.types.ndarray(), at: ti.types.ndarray()) -> ti.i32:
        seen = 0
        for k in range(at.shape[0]):
            seen += stray(cells, at[k, 0], at[k, 1])
        return seen

    whole = np.ones((24, 8), np.int32)
    assert visit(whole[view], PAIRS) == 0
    assert (whole == 1).all()


def test_wild_indices_into_local_matrices_and_field_elements(runtime):
    vectors = ti.Vector.field(3, ti.i32, shape=len(WILD))

    @ti.kernel
    def visit(at: ti.types.ndarray(), sums: ti.types.ndarray()):
        for k in at:
            v, m = ti.Vector([1, 2, 3]), ti.Matrix([[1, 2], [3, 4]])
            v[at[k]] = 100
            m[1, at[k]] += 100
            vectors[k][at[k]] = 100
            sums[k] = v.sum() + m.sum() + v[at[k]] + m[0, at[k]] + vectors[k][at[k]]

    sums = np.zeros_like(WILD)
    visit(WILD, sums)
    assert sums.tolist() == [16] * len(WILD)
    assert not vectors.to_numpy().any()


@pytest.mark.parametrize("dtype", [ti.i8, ti.u16, ti.i32, ti.u64])
def test_division_by_zero_in_one_iteration_of_many(runtime, dtype):
    @ti.kernel
    def divide(divisors: ti.types.ndarray(), remainder: ti.template()):
        for i in divisors:
            divisors[i] = 9 % divisors[i] if ti.static(remainder) else 9 // divisors[i]

    for remainder in (False, True):
        divisors = np.ones(50_000, dtype.numpy)
        divisors[41_234] = 0
        with pytest.raises(ZeroDivisionError, match=r"divisors\[i\]"):
            divide(divisors, remainder)


def test_oversized_shifts_and_casts_of_nan_give_one_value_in_every_lane(runtime):
    @ti.kernel
    def compute(counts: ti.types.ndarray(), floats: ti.types.ndarray(), out: ti.types.ndarray()):
        for i in counts:
            whole = int(floats[i])
            out[i, 0] = 12345 << counts[i]
            out[i, 1] = -12345 >> counts[i]
            out[i, 2] = (whole > 0) + (whole <= 0)

    counts = np.tile(WILD, 5)
    floats = np.resize(np.array([np.nan, np.inf, -np.inf, 1e30], np.float32), len(counts))
    out = np.zeros((len(counts), 3), np.int32)
    compute(counts, floats, out)
    np.testing.assert_array_equal(out.T, [12345 << (counts & 31), -12345 >> (counts & 31), np.ones_like(counts)])


@needs_small_stacks
def test_local_matrices_too_big_for_the_stack_or_the_compiler_are_refused(fresh):
    fresh(simd_width=32)

    @ti.kernel
    def trace(n: ti.template(), at: ti.i32) -> ti.f64:
        total = ti.f64(0.0)
        for k in range(64):
            m = ti.Matrix.zero(ti.f64, n, n)
            m[at, k] = k
            total += m[at + 1, k - n]
        return total

    assert trace(24, 5) == sum(range(64))
    usual = threading.stack_size(128 << 10)  # the least on Arm
    try:
        with ThreadPoolExecutor(1) as pool, pytest.raises(MemoryError, match="stack"):
            pool.submit(trace, 24, 5).result()
    finally:
        threading.stack_size(usual)
    with pytest.raises(ti.TaichiCompilationError, match="Matrix.zero"):
        trace(100_000, 5)


def test_endless_inlining_is_refused_at_the_users_line(fresh):
    @ti.func
    def again(n):
        return again(n + 1)

    @ti.kernel
    def start(n: ti.i32) -> ti.i32:
        return again(n)

    with pytest.raises(ti.TaichiCompilationError, match=r"again\(n \+ 1\)"):
        start(0)


def test_a_very_long_expression_compiles(fresh, tmp_path):
    script = tmp_path / "long.py"
    terms = " + ".join(itertools.repeat("n", 400))
    script.write_text(f"import taichi_go as ti\n@ti.kernel\ndef total(n: int) -> int:\n    return {terms}\n")
    assert runpy.run_path(str(script))["total"](2) == 800


def test_printing_takes_bounded_memory(fresh, monkeypatch):
    class Sink:
        lines = 0

        def write(self, text):
            Sink.lines += text.count("\n")

    @ti.kernel
    def chatter(n: ti.i32):
        for _ in range(n):
            print(LINE)

    LINE = "x" * 5000
    monkeypatch.setattr("sys.stdout", Sink())
    chatter(1)
    tracemalloc.start()
    chatter(40_000)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert Sink.lines == 40_001 and peak < 8 << 20


def test_names_and_messages_stay_text(runtime):
    runtime(debug=True)

    def größe(zähler: ti.i32):
        assert zähler, '%s %n {} " ret void }\\00'

    größe.__name__ = 'x" () { unreachable }'
    with pytest.raises(ti.TaichiAssertionError) as caught:
        ti.kernel(größe)(0)
    assert str(caught.value).endswith('%s %n {} " ret void }\\00')
