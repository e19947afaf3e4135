"""What a user reaches for when a kernel runs, or compiles, slowly."""

import contextlib
import io
import os
import re
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pytest
from lines import line_of
from systems import IS_EMULATED, needs_linux

import taichi_go as ti
from taichi_go._launch import notices

pytestmark = pytest.mark.usefixtures("fresh")


@pytest.mark.filterwarnings("ignore:this reads an element")
def test_explain_names_the_field_and_both_lines_of_a_conflict():
    heat, spare = ti.field(ti.f32, shape=(2, 9999), name="T"), ti.field(ti.f32, shape=9999)

    @ti.func
    def around(values: ti.template(), i):
        return values[1, i - 1] + values[1, i + 1]

    @ti.kernel
    def smooth():
        for i in range(1, 9998):
            spare[i] = around(heat, i)
            heat[0, i] = 0
            heat[1, i] = 0.5 * spare[i]

    text = smooth.compile().explain()
    lines = [line_of(smooth, "for i"), line_of(around, "return"), line_of(smooth, "heat[1, i] =")]
    assert list(map(int, re.findall(r"\.py:(\d+)", text.splitlines()[0]))) == lines
    assert 'heat (named "T")' in text and "spare" not in text and "to go faster: write the results to a second" in text


def test_explain_lists_each_loop_once_with_what_was_done_and_what_would_help():
    grid = ti.field(ti.f32, shape=(300, 300))

    @ti.kernel
    def mixed(a: ti.types.ndarray(), n: int) -> float:
        total = 0.0
        ti.loop_config(serialize=True)
        for i in range(n):
            a[i] *= 2
        for _ in ti.static(range(2)):
            for i, j in grid:
                total += ti.sin(grid[j, i]) * grid[i, j]
        return total

    text = mixed.compile(np.zeros(9, np.float32), 9).explain()
    assert re.findall(r"(?m)^loop at \S+:(\d+)", text) == [str(line) for line in line_of(mixed, "for i", every=True)]
    assert "without serialize=True" in text and "kept in registers" in text and "jumps 1200 bytes" in text


def test_explain_blames_wide_elements_only_if_little_of_them_is_used(fresh):
    fresh(unrolling_limit=0)
    wide = ti.Matrix.field(9, 9, ti.f32, shape=100)

    @ti.kernel
    def double(entries: ti.template()):
        for i in wide:
            for k in ti.static(range(entries)):
                wide[i][k // 9, k % 9] *= 2

    assert "layout=" in double.compile(1).explain() and "layout=" not in double.compile(81).explain()


def test_the_profiler_times_each_loop(fresh, capsys):
    fresh(kernel_profiler=True, cpu_max_num_threads=2, simd_width=4)
    x = ti.field(ti.f32, shape=1_000_000)

    @ti.kernel
    def two_loops():
        for i in x:
            x[i] = ti.sin(x[i] + i)
        print("between")
        ti.loop_config(serialize=True, vectorize=False)
        for j in range(1, 100):
            x[j] += x[j - 1]

    two_loops()
    two_loops()
    assert capsys.readouterr().out == "between\n" * 2
    ti.profiler.print_kernel_profiler_info("loops")
    rows = {row[5]: row for row in map(str.split, capsys.readouterr().out.splitlines()[1:-1])}
    parallel, serial = (rows.pop(f"test_profiling.py:{line_of(two_loops, text)}") for text in ("for i", "for j"))
    assert (parallel[3:5], serial[3:5], rows) == (["2", "4"], ["1", "1"], {})
    assert 0 < float(parallel[2]) <= ti.profiler.query_kernel_profiler_info("two_loops").avg + 0.001
    ti.profiler.clear_kernel_profiler_info()
    ti.profiler.print_kernel_profiler_info("loops")
    assert "two_loops" not in capsys.readouterr().out


def test_the_time_of_showing_prints_is_no_loops(fresh):
    fresh(kernel_profiler=True)
    shown = []

    class SlowTerminal(io.StringIO):
        def write(self, text):
            shown.append(text)
            time.sleep(0.02)

    @ti.kernel
    def chatter():
        ti.loop_config(serialize=True)
        for i in range(50_000):
            print(i)

    with contextlib.redirect_stdout(SlowTerminal()):
        chatter()
    assert len(shown) > 1
    with contextlib.redirect_stdout(io.StringIO()) as table:
        ti.profiler.print_kernel_profiler_info("loops")
    loop = table.getvalue().splitlines()[1].split()
    assert 0 < float(loop[2]) <= ti.profiler.query_kernel_profiler_info("chatter").avg + 0.001


@needs_linux
def test_a_perf_map_covers_executable_memory_with_names_and_lines(fresh):
    @ti.kernel
    def double(a: ti.types.ndarray()):
        for i in a:
            a[i] *= 2

    path = Path(f"/tmp/perf-{os.getpid()}.map")
    fresh(perf_map=True)
    try:
        double(np.zeros(9))
        rows = [line.split(" ", 2) for line in path.read_text().splitlines()[-2:]]
    finally:
        path.unlink()
    assert [row[2] for row in rows] == [f"ti::double test_profiling.py:{line_of(double, t)}" for t in ("def", "for")]
    rights = "r-" if IS_EMULATED else "r-x"  # QEMU lists code as part of the constants before it.
    mappings = re.findall(rf"(?m)^(\w+)-(\w+) {rights}", Path("/proc/self/maps").read_text())
    for start, size in ((int(row[0], 16), int(row[1], 16)) for row in rows):
        assert any(int(low, 16) <= start < start + size <= int(high, 16) for low, high in mappings)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_compilation_says_so_on_a_terminal(monkeypatch, is_terminal):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(notices, "_PATIENCE_SECONDS", 0.01)

    def dawdle():
        deadline = time.monotonic() + (20 if is_terminal else 0.05)
        while not stream.getvalue() and time.monotonic() < deadline:
            sum(range(1000))

    @ti.kernel
    def slow():
        dawdle()

    slow()
    assert ("Still compiling the kernel slow" in stream.getvalue()) == is_terminal


def test_a_kernel_that_is_compiled_again_and_again_warns_once():
    @ti.kernel
    def scaled(cells: ti.template(), dt: ti.template()) -> float:
        return dt

    fields = [ti.field(ti.f32, ()) for _ in range(10)]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for cells in fields:
            scaled(cells, 0.5)
        assert not caught
        for step in range(10):
            scaled(cells, step / 3)
    (warning,) = caught
    assert "`dt: float`" in str(warning.message) and warning.filename == __file__
