"""What a running kernel says: prints, warnings and failures; and who sees its launches."""

import ctypes
import inspect
import io
import math
import sys
import warnings

import numpy as np
import pytest

import taichi_go as ti
from taichi_go._launch import observers, reports
from taichi_go._launch.kernel import library_kernel


@pytest.mark.parametrize(
    ("type_name", "values", "conversions"),
    [
        ("i64", [0, 7, -(2**63)], ["%lld", "%+lli", "%.10lld", "%-6lld", "%06lld", "%08.3lld"]),
        ("u64", [1, 2**64 - 1], ["%llu", "%llx", "%#llX", "%.5llo"]),
        ("f64", [0.0, 1.0, -0.1, 1.999, 1e300, math.inf], ["%f", "%.2e", "%10.3g", "%a", "%.2a", "%.0a", "%+14A"]),
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="this system has no glibc, whose printf is the model")
def test_formats_agree_with_printf(type_name, values, conversions):
    c_type = {"i64": ctypes.c_int64, "u64": ctypes.c_uint64, "f64": ctypes.c_double}[type_name]
    expected = ctypes.create_string_buffer(400)
    for conversion in conversions:
        for value in map(c_type, values):
            ctypes.CDLL(None).snprintf(expected, len(expected), conversion.encode(), value)
            word = int.from_bytes(bytes(value), "little")
            assert reports._formatter(type_name, conversion)(word) == expected.value.decode(), conversion


def test_prints_go_through_sys_stdout_and_text_stays_text(runtime, capsys):
    @ti.kernel
    def show(n: ti.i8, x: ti.f32, y: ti.f64):
        print('%s %n {0} \\00 "é"', n, x, y, f"{x:.1f}")

    show(-3, 0.5, 0.25)
    assert capsys.readouterr().out == '%s %n {0} \\00 "é" -3 0.500000 0.250000000000 0.5\n'


@ti.kernel
def count_aloud(n: ti.i32):
    for i in range(n):
        print(i)


def test_more_prints_than_the_buffer_holds_all_arrive(runtime, capsys):
    count_aloud(100_000)
    assert sorted(map(int, capsys.readouterr().out.split())) == list(range(100_000))


def test_a_failing_stdout_stops_the_kernel_with_its_error(runtime, monkeypatch):
    closed = io.StringIO()
    closed.close()
    monkeypatch.setattr("sys.stdout", closed)
    for n in (1, 2**31 - 1):
        with pytest.raises(ValueError, match="closed"):
            count_aloud(n)


def test_a_failed_assertion_shows_its_values_and_line_after_earlier_prints(runtime, capsys):
    runtime(debug=True)

    @ti.kernel
    def check(n: ti.i32):
        print("before")
        assert n > 0, f"n is {n}"

    check(1)
    with pytest.raises(ti.TaichiAssertionError, match=r"(?s)assert n > 0.*n is -4"):
        check(-4)
    assert capsys.readouterr().out == "before\n" * 2


def test_a_dropped_access_warns_once_at_its_own_line(runtime):
    @ti.func
    def poke(values: ti.template(), at):
        values[at] += values[at + 1]

    @ti.kernel
    def run(values: ti.types.ndarray(), at: ti.i32):
        poke(values, at)

    values = np.ones(4, np.float32)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for at in (0, 99, -99):
            run(values, at)
    assert [(w.category, w.filename) for w in caught] == [(RuntimeWarning, __file__)]
    assert "values[at] +=" in inspect.getsourcelines(inspect.getmodule(count_aloud))[0][caught[0].lineno - 1]
    assert values.tolist() == [2, 1, 1, 1]


def test_every_index_of_an_empty_array_is_harmless(runtime):
    @ti.kernel
    def first(values: ti.types.ndarray()) -> ti.f64:
        values[0] = 5
        return values[0]

    with pytest.warns(RuntimeWarning):
        assert first(np.empty(0)) == 0


@ti.kernel
def draw() -> ti.u64:
    return ti.random(ti.u64)


@ti.kernel
def idle(n: ti.i32 = 3):
    pass


def test_random_streams_depend_only_on_the_seed_and_the_launches_that_draw(fresh):
    fresh(random_seed=5)
    first = [draw() for _ in range(3)]
    fresh(random_seed=5)
    assert [idle() or draw() for _ in range(3)] == first
    fresh(random_seed=6)
    assert len({*first, draw()}) == 4


def test_an_observer_sees_every_launch_but_those_of_the_library(fresh):
    @library_kernel
    def hidden():
        pass

    seen = []

    def observer(launch, proceed):
        seen.append(launch)
        return proceed(launch)

    idle(1)
    observers.add(observer)
    try:
        idle(1), idle(), hidden(), idle(n=2), draw()
    finally:
        observers.remove(observer)
    idle(1)
    assert [launch.arguments for launch in seen] == [(1,), (3,), (2,), ()]
    assert any(seen[-1].stream) and seen[-1].derivative("reverse").stream == seen[-1].stream


def test_the_profiler_counts_and_times_launches(fresh, capsys):
    fresh(kernel_profiler=True)
    for _ in range(5):
        idle()
    times = ti.profiler.query_kernel_profiler_info("idle")
    assert times.counter == 5 and 0 < times.min <= times.avg <= times.max
    assert ti.profiler.get_kernel_profiler_total_time() == pytest.approx(times.avg * 5e-3)
    ti.profiler.print_kernel_profiler_info()
    ti.profiler.print_kernel_profiler_info("trace")
    ti.profiler.print_scoped_profiler_info()
    assert capsys.readouterr().out.count("idle") == 1 + 5 + 1
    ti.profiler.clear_kernel_profiler_info()
    assert ti.profiler.query_kernel_profiler_info("idle").counter == 0
