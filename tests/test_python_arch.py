"""`ti.init(arch=ti.python)`. The random kernels hold it to their oracles too: see tests/fuzz."""

import os
import re
import runpy
import subprocess
import sys
import traceback
from pathlib import Path

import numpy as np
import pytest
from lines import line_of

import taichi_go as ti

EXAMPLES = Path(__file__).parents[1] / "examples"
SMALL_SIZES = {
    "cloth": {"= 60, 40": "= 5, 4", "SUBSTEPS = 40": "SUBSTEPS = 2"},
    "copyist": {"SIZE = 128": "SIZE = 4", "STROKES = 96": "STROKES = 3", "ZOOM = 3": "ZOOM = 1"},
    "coral": {"N = 256": "N = 4"},
    "fractal": {"SIZE = 512": "SIZE = 5"},
    "galaxies": {"100_000": "40"},
    "mpm": {"CELLS = 96": "CELLS = 14", "SUBSTEPS = 25": "SUBSTEPS = 2", "7000, 900": "6, 1", "30 * ti": "5 * ti",
            "58 * ti": "5 * ti", "48 + 16 * ring, 30 + 22 * ring": "7, 7", "4.0**2, 8.0**2": "1.0, 4.0"},
    "oil_paint": {"(640, 400, 3)": "(6, 5, 3)", "value = 5": "value = 1"},
    "path_tracer": {"640, 400": "6, 4"},
    "smoke": {"N = 256": "N = 8", "SWEEPS = 30": "SWEEPS = 2"},
    "thrower": {"STEPS = 100": "STEPS = 2", "SIZE = 512": "SIZE = 4", "targets(256)": "targets(4)", "(-6, 7)": "2"},
}  # fmt: skip

STEPPED = """
import taichi_go as ti
x = ti.Vector.field(2, ti.f32, shape=4)

@ti.func
def halved(v):
    return v / 2

@ti.kernel
def step(scale: ti.f32):
    for i in x:
        v = ti.Vector([i, 1]) * scale
        if i == 2:
            breakpoint()
        if i > 9:
            v = halved(v)
        x[i] = v

step(0.5)
print("got", x[2])
"""


@pytest.fixture(autouse=True)
def interpreter():
    ti.init(arch=ti.python)
    yield
    ti.reset()


def run_stepped(folder, *command, typed="", **environment):
    (folder / "stepped.py").write_text(STEPPED)
    options = {"cwd": folder, "input": typed, "env": os.environ | environment, "capture_output": True, "text": True}
    return subprocess.run([sys.executable, *command, "stepped.py"], **options)


def test_the_body_runs_under_a_tracer_with_a_kernels_values():
    x = ti.Vector.field(2, ti.i32, shape=3)

    @ti.kernel
    def step() -> ti.i32:
        for i in x:
            copy = x[i]
            copy[0] = 99
            x[i][1] = 2**30 * (i + 1)
        return ti.atomic_add(x[0][0], 5)

    seen = set()

    def trace(frame, event, _):
        if event == "line" and frame.f_code.co_filename == __file__ and "i" in frame.f_locals:
            seen.add((frame.f_lineno, int(frame.f_locals["i"])))
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        assert step() == 0
    finally:
        sys.settrace(before)
    assert x.to_numpy().tolist() == [[5, 2**30], [0, -(2**31)], [0, -(2**30)]]
    assert (line_of(step, "copy[0] = 99"), 2) in seen


def test_pdb_stops_once_and_reads_and_changes_variables(tmp_path):
    done = run_stepped(tmp_path, typed="p i, v * 2, x[1]\n!v[1] = 7\nwhere\ncontinue\n", TI_ARCH="python")
    assert "(i32(2), f32([2.0, 1.0]), f32([0.5, 0.5]))" in done.stdout, done.stdout + done.stderr
    assert re.search(r"stepped.py\(1[45]\)step\(\)", done.stdout) and "got [1. 7.]" in done.stdout


def test_compiled_code_refuses_a_breakpoint_and_names_the_cure(tmp_path):
    complaint = run_stepped(tmp_path).stderr
    assert 'stepped.py", line 14' in complaint and "arch=ti.python" in complaint


def test_coverage_sees_only_the_lines_that_ran(tmp_path):
    coverage = pytest.importorskip("coverage")
    run_stepped(tmp_path, "-m", "coverage", "run", TI_ARCH="python", PYTHONBREAKPOINT="0").check_returncode()
    (measured := coverage.Coverage(tmp_path / ".coverage")).load()
    missed = measured.analysis(str(tmp_path / "stepped.py"))[2]
    assert [STEPPED.splitlines()[line - 1].strip() for line in missed] == ["return v / 2", "v = halved(v)"]


@pytest.mark.parametrize("name", sorted(path.stem for path in EXAMPLES.glob("[!_]*.py")))
def test_a_small_gallery_program_computes_what_compiled_code_does(name, tmp_path, monkeypatch):
    text = (EXAMPLES / f"{name}.py").read_text(encoding="utf-8")
    if "import torch" in text:
        pytest.importorskip("torch")
        text = text.replace("import torch", "import torch; torch.manual_seed(0)")
    for large, small in SMALL_SIZES[name].items():
        assert large in text
        text = text.replace(large, small)
    (script := tmp_path / f"{name}.py").write_text(text, encoding="utf-8")
    monkeypatch.setenv("TI_GUI_FRAMES", "1")
    monkeypatch.setattr(sys, "argv", [str(script)])

    def results(arch):
        monkeypatch.setenv("TI_ARCH", arch.name)
        found = {}
        for key, value in runpy.run_path(str(script)).items():
            if isinstance(value, ti.StructField):
                found |= value.to_numpy()
            elif isinstance(value, ti.Field | np.ndarray):
                found[key] = np.array(value)
        return found

    compiled, interpreted = results(ti.cpu), results(ti.python)
    assert any(each.any() for each in compiled.values())
    for key, wanted in compiled.items():
        np.testing.assert_allclose(interpreted[key], wanted, atol=1e-3 * abs(wanted).max() + 1e-9, err_msg=key)


def test_numpys_habits_give_what_compiled_code_does():
    table = np.array([0.1, 0.7, 0.2], ">f4")

    @ti.kernel
    def describe(x: np.ndarray, records: np.ndarray, out: np.ndarray) -> float:
        for i, (row, k) in enumerate(zip(x, reversed(range(len(x))))):
            e = np.exp(row - row.max())
            old, new = np.full(len(row), 0.1), np.zeros_like(row, ti.f64)
            for _ in range(3):
                new[1:] += old[:-1] + e[::-1][1:]
                old, new = new, old
            out[i, :4] = old.mean(), min(row) * table[i % 3], np.argmax(-row), np.linalg.norm(row - x[k])
            out[i, 4] = row @ x.T[:, -1] + sum(np.where(row > 0.5, row, 0.25)) + ti.random()
            records[i].count = (np.clip(row, 0.2, None) * 900).astype(np.uint8).sum() + row.size
        x[..., 0] *= 2
        return x.sum() + records["mass"][1:].max()

    def results(arch):
        ti.init(arch=arch)
        x, out = np.random.default_rng(0).random((5, 4), np.float32), np.zeros((5, 5))
        records = np.ones(5, [("count", "i2"), ("mass", "f4")])
        return describe(x, records, out), x, records["count"], out

    for interpreted, compiled in zip(results(ti.python), results(ti.cpu), strict=True):
        np.testing.assert_allclose(interpreted, compiled, rtol=1e-5)


def test_a_tape_replays_on_the_ndarrays_that_an_object_held():
    loss = ti.field(float, (), needs_grad=True)

    @ti.data_oriented
    class Doubler:
        @ti.kernel
        def step(self):
            self.new[0] = 2 * self.old[0]
            loss[None] += self.new[0]

    doubler, levels = Doubler(), [ti.ndarray(float, 1, needs_grad=True) for _ in range(3)]
    with ti.ad.Tape(loss):
        for doubler.old, doubler.new in zip(levels, levels[1:]):
            doubler.step()
    assert levels[0].grad[0] == 6


def test_a_method_of_a_struct_calls_that_of_its_base():
    @ti.dataclass
    class Hull:
        mass: float

        @ti.func
        def weight(self):
            return 10 * self.mass

    @ti.dataclass
    class Barge(Hull):
        @ti.func
        def weight(self):
            return super().weight() + 1

    @ti.kernel
    def weigh() -> float:
        return Barge(2).weight()

    assert weigh() == 21


def test_check_nan_stops_at_the_line_but_not_for_an_arm_that_is_thrown_away():
    ti.init(arch=ti.python, check_nan=True)

    @ti.kernel
    def root(x: float) -> float:
        safe = ti.select(x < 0, 0, ti.sqrt(x))
        return safe + ti.log(x + 2)

    assert root(-1) == 0
    with pytest.raises(FloatingPointError, match=r"log\(-1\)") as caught:
        root(-3)
    assert "return safe + ti.log(x + 2)" in "".join(traceback.format_exception(caught.value))


def test_a_huge_loop_begins_at_once_and_an_exception_gets_pythons_numbers():
    @ti.kernel
    def search(n: ti.i64):
        for i, j in ti.ndrange(n, n):
            if j == 3:
                raise LookupError(i, j / 10)

    with pytest.raises(LookupError) as caught:
        search(2**40)
    assert repr(caught.value.args) == "(0, 0.3)"


def test_what_python_owns_is_not_written():
    table = np.zeros(3)

    @ti.kernel
    def spoil(k: int):
        table[k] = 1

    with pytest.raises(ValueError, match="read-only"):
        spoil(1)
    with pytest.raises(ValueError, match="needs compiled kernels"):
        ti.init(arch=ti.python, check_races=True)
