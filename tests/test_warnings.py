"""A likely mistake gets a warning at its line, once."""

import random
import time
import warnings

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("fresh")


def test_a_line_warns_once_for_all_instances():
    @ti.kernel
    def poke(cells: ti.template(), at: ti.u32):
        for _ in range(at):
            cells[ti.i32(at)] = 1

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        for _ in range(3):
            poke(ti.field(ti.i32, shape=4), 9)
    assert [warning.category for warning in caught] == [Warning, RuntimeWarning]


@pytest.mark.parametrize(
    "source, target, is_lossy",
    [
        *[(*pair, True) for pair in [(ti.f64, ti.f32), (ti.f32, ti.f16), (ti.f32, ti.i64), (ti.i64, ti.i32)]],
        *[(*pair, True) for pair in [(ti.i32, ti.u8), (ti.u32, ti.i32), (ti.i32, ti.u1)]],
        *[(*pair, False) for pair in [(ti.f32, ti.f64), (ti.i64, ti.f32), (ti.i32, ti.u32), (ti.u1, ti.i8)]],
    ],
    ids=str,
)
def test_a_store_that_may_lose_precision(capfd, source, target, is_lossy):
    given, cells = ti.field(source, ()), ti.field(target)
    ti.root.dynamic(ti.i, 8).place(cells)

    @ti.kernel
    def store(instance: ti.template()):
        cells[0] = given[None]
        ti.atomic_max(cells[0], given[None])
        cells.append(given[None])
        cells[1] = ti.cast(given[None], target)
        cells[2] = 1

    store(1), store(2)
    assert capfd.readouterr().err.count(f"is stored in an {target}") == 3 * is_lossy


def test_constants_indices_and_divisors(capfd):
    small = ti.field(ti.u8, 4)

    @ti.kernel
    def careless(wide: ti.i64, x: float) -> float:
        small[0], small[1] = 255, -1
        small[2] = 300
        small[wide] = 0
        return x / 0

    careless(3, 1)
    notices = [line for line in capfd.readouterr().err.splitlines() if line.startswith("[taichi_go]")]
    assert [word in notice for word, notice in zip(["300", "i64", "zero"], notices, strict=True)] == [True] * 3


@pytest.mark.parametrize(
    "draw", [random.random, random.getstate, np.random.rand, np.random.default_rng().random, time.time]
)
def test_a_function_whose_result_is_frozen(draw):
    @ti.kernel
    def frozen():
        draw()

    @ti.kernel
    def meant():
        ti.static(draw())

    with pytest.warns(SyntaxWarning, match="runs once") as caught:
        frozen(), meant()
    assert len(caught) == 1


def test_mistakes_in_python_scope(capfd, monkeypatch):
    ti.FieldsBuilder().deactivate_all()
    monkeypatch.setenv("TI_DEFAULT_FP", "64")
    ti.init(default_fp=ti.f64)
    ti.init(default_fp=ti.f32)
    notices = capfd.readouterr().err
    assert "does nothing" in notices and notices.count("overrides TI_DEFAULT_FP") == 1


def test_a_message_calls_a_field_what_the_kernel_does():
    @ti.data_oriented
    class Levels:
        def __init__(self):
            self.grids = [ti.Struct.field({"heat": ti.f32}, shape=n) for n in (8, 4)]

        @ti.func
        def peek(self, cells: ti.template(), i):
            return cells[i].heat

        @ti.kernel
        def total(self, i: int) -> float:
            return sum([self.peek(self.grids[level], i) for level in ti.static(range(2))])

    with pytest.warns(RuntimeWarning, match=r"out of range for self\.grids\[1\]\.heat:"):
        Levels().total(5)


def test_integer_to_a_negative_run_time_power_is_reported():
    @ti.kernel
    def power_of_two(exponent: ti.i32) -> ti.f32:
        return 2**exponent

    assert power_of_two(3) == 8
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        with pytest.raises((RuntimeWarning, ValueError, ti.TaichiRuntimeError, ti.TaichiAssertionError)):
            power_of_two(-3)
    assert power_of_two(4) == 16


def test_a_negative_power_that_is_not_taken_draws_no_warning():
    @ti.kernel
    def powers(out: ti.types.ndarray(), shift: int):
        for i in out:
            if i >= 5:
                out[i] = 2 ** (i - shift)

    out = np.zeros(21, np.int32)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        powers(out, 5)
    with pytest.warns(RuntimeWarning, match="negative power") as caught:
        powers(out, 6)
    assert [warning.filename for warning in caught] == [__file__] and out[5:8].tolist() == [2, 1, 2]
