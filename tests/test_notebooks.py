"""Kernels in IPython's cells, and fields as a notebook shows them."""

import io
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("fresh")


def run_cells(folder, *cells):
    """Returns what each cell wrote to either stream."""
    pytest.importorskip("IPython")
    driver = f"""
        import sys
        from IPython.core.interactiveshell import InteractiveShell
        shell, sys.stderr = InteractiveShell.instance(ipython_dir="."), sys.stdout
        for cell in {[textwrap.dedent(cell).strip() for cell in cells]!r}:
            shell.run_cell(cell, store_history=True).raise_error()
            print(end="\\f")
    """
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(driver)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.split("\f")[:-1]


def test_a_rebound_constant_or_function_is_named_once_and_an_equal_one_never(tmp_path):
    constants = "gravity, bounds = 9.5, [1, 2]\n@ti.func\ndef half(x):\n    return x / 2\n"
    kernel = "@ti.kernel\ndef fall() -> float:\n    return half(gravity) + bounds[0]\nfall();"
    quiet = ["import taichi_go as ti", constants, kernel, constants, "unused = 1"]
    changes = ["gravity = 1", "fall(); gravity = 2", constants.replace("/ 2", "* 2"), "bounds = [3]\n" + kernel]
    *silence, first, again, function, redefined = run_cells(tmp_path, *quiet, *changes)
    assert "`gravity`" in first and "fall" in first and "`half`" in function
    assert "rebound" not in "".join([*silence, again, redefined])


def test_a_kernel_can_be_defined_under_a_cell_magic(tmp_path):
    body = "\n\n@ti.kernel\ndef seven() -> int:\n    return 7\nprint('got', seven())"
    magics = ["%%time", "%%timeit -n 1 -r 1", "%%prun -q"]
    mistake = "%%time\n@ti.kernel\ndef wrong():\n    missing()\n"
    mistake += "try:\n    wrong()\nexcept NameError as error:\n    print(error)"
    _, *outputs, error = run_cells(tmp_path, "import taichi_go as ti", *[magic + body for magic in magics], mistake)
    assert all("got 7" in output for output in outputs) and "    missing()\n    ^^^^^^^" in error


def test_a_repr_shows_type_and_shape_and_reads_nothing():
    sparse = ti.field(ti.u8, name="marks")
    assert repr(sparse) == "<ti.field 'marks' of u8, not placed>"
    ti.root.pointer(ti.i, 4).dense(ti.i, 8).place(sparse)
    particles = ti.Struct.field({"shape": ti.math.vec3, "mass": ti.f64}, shape=5, offset=-1)
    containers = [sparse, ti.Vector.field(3, ti.f32, (640, 480)), particles, ti.Matrix.ndarray(2, 3, ti.i32, 7)]
    assert list(map(repr, containers)) == [
        "<ti.field 'marks' of u8, shape=(32,), sparse>",
        "<ti.Vector.field of 3 f32, shape=(640, 480)>",
        "<ti.Struct.field of {shape: 3 f32, mass: f64}, shape=(5,), offset=(-1,)>",
        "<ti.Matrix.ndarray of 2x3 i32, shape=(7,)>",
    ]
    ti.reset()
    assert repr(sparse).endswith("destroyed>") and containers[1]._repr_png_() is None


def test_two_axes_show_as_a_picture():
    pillow = pytest.importorskip("PIL.Image")

    def corners(container, values):
        container.from_numpy(np.array(values))
        rows = np.asarray(pillow.open(io.BytesIO(container._repr_png_())))
        return [[rows[y, x].tolist() for y in (-1, 0)] for x in (0, -1)]

    assert corners(ti.field(ti.f32, (2, 2)), [[0, 0.2], [0.4, 0.6]]) == [[0, 51], [102, 153]]
    assert corners(ti.ndarray(ti.i32, (2, 2)), [[-10, 0], [10, 40]]) == [[0, 51], [102, 255]]
    assert corners(ti.field(ti.f64, (2, 2)), [[0, np.nan], [1, 1]])[0] == [[0, 0, 0], [255, 0, 255]]
    colours = np.arange(12).reshape(2, 2, 3).tolist()
    assert (
        corners(ti.Vector.field(3, ti.u8, (2, 2)), colours) == corners(ti.field(ti.u8, (2, 2, 3)), colours) == colours
    )
    others = [ti.field(ti.f32, 9), ti.Matrix.field(2, 2, ti.f32, (4, 4)), ti.Struct.field({"a": ti.f32}, shape=(4, 4))]
    assert [other._repr_png_() for other in others] == [None] * 3
