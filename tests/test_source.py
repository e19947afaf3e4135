"""Finding a kernel's source and annotations, however they were written and saved."""

from __future__ import annotations

import contextlib
import os
import runpy
import subprocess
import sys

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("fresh")

AWKWARD = '''
def decorate(*options):
    return ti.kernel

class 模型:
    if True:
        @staticmethod
        @decorate(
    "def decoy():",
        )
        def 面積(
            幅: int,
        ) -> int:
# a comment in the first column
            """A string that reaches
the first column"""
            高さ = (幅 +
1)
            return 幅 * \\
高さ
        after = 1

run = 模型.面積
'''


def load(folder, text, encoding="utf-8"):
    script = folder / "saved.py"
    script.write_bytes(text.encode(encoding))
    return runpy.run_path(str(script), {"ti": ti})["run"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (AWKWARD, "utf-8"),
        (AWKWARD.replace("    ", "\t"), "utf-8"),
        (AWKWARD.replace("\n", "\r\n"), "utf-8-sig"),
        ("# coding: shift_jis" + AWKWARD, "shift_jis"),
        ("@ti.kernel\ndef run(n: int) -> int: return n * (n + 1)", "utf-8-sig"),
    ],
    ids=["spaces", "tabs", "crlf_bom", "shift_jis", "one_line"],
)
def test_files_as_people_save_them(text, encoding, tmp_path):
    assert load(tmp_path, text, encoding)(3) == 12


def test_carets_line_up_after_tabs_and_wide_characters(tmp_path):
    with pytest.raises(ti.TaichiNameError) as caught:
        load(tmp_path, "@ti.kernel\ndef run():\n\té幅 = 1 + 高\n")()
    assert str(caught.value).splitlines()[2:4] == ["    é幅 = 1 + 高", "              ^^"]


def test_a_file_may_change_before_the_first_call(tmp_path):
    first = load(tmp_path, "@ti.kernel\ndef run() -> int:\n    return 1\n")
    second = load(tmp_path, "\n\n@ti.kernel\ndef run() -> int:\n    return 22\n")
    assert (first(), second()) == (1, 22)


def test_a_very_long_expression(tmp_path):
    assert load(tmp_path, "@ti.kernel\ndef run(n: int) -> int:\n    return " + " + ".join(["n"] * 900))(2) == 1800


def test_without_source_the_error_says_what_to_do():
    names = {"ti": ti}
    exec("@ti.kernel\ndef run():\n    pass", names)
    with pytest.raises(ti.TaichiSyntaxError, match=r"(?s)exec\(\).*\.py file"):
        names["run"]()


def test_kernels_in_ipython(tmp_path):
    pytest.importorskip("IPython")
    cells = ["import taichi_go as ti", "@ti.kernel\ndef twice(n: int) -> int:\n    return 2 * n", "print(twice(21))"]
    program = f"from IPython import InteractiveShell as S; [S.instance(ipython_dir='.').run_cell(c) for c in {cells}]"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, cwd=tmp_path)
    assert done.stdout.split() == ["42"], done.stderr


TYPED = """\
import taichi_go as ti
def make(step):
    @ti.kernel
    def run(n: int) -> int:
        total = n
        total += step
        total += step
        return total
    return run

@ti.kernel
def run(n: int) -> int:
    return (2 *
n)

@ti.data_oriented
class Twice:
    @ti.kernel
    def run(self, n: int) -> int:
        return 3 * n

print("results", make(10)(1), run(21), Twice().run(5))
"""


def test_kernels_at_the_prompt_of_a_terminal(tmp_path):
    pytest.importorskip("readline")
    ours, theirs = os.openpty()
    environment = os.environ | {"HOME": str(tmp_path), "TERM": "dumb", "PYTHON_BASIC_REPL": "1"}
    with subprocess.Popen([sys.executable, "-q"], stdin=theirs, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        os.write(ours, f"{TYPED}exit()\n".encode())
        shown = b""
        with contextlib.suppress(OSError):  # which is how a terminal ends
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    assert "results 21 42 15" in shown.decode()


def test_kernels_in_a_command():
    done = subprocess.run([sys.executable, "-c", TYPED], capture_output=True, text=True)
    assert done.stdout == "results 21 42 15\n", done.stderr


@pytest.mark.skipif(sys.version_info < (3, 13), reason="older prompts keep nothing of piped input")
def test_kernels_piped_to_the_prompt():
    typed = "import taichi_go as ti\n@ti.kernel\ndef twice(n: int) -> int:\n    return 2 * n\n\nprint(twice(21))\n"
    done = subprocess.run([sys.executable, "-i"], input=typed, capture_output=True, text=True)
    assert done.stdout.split() == ["42"], done.stderr


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at the def")
def test_a_method_may_name_its_own_class_without_quotes(tmp_path):
    script = tmp_path / "point.py"
    script.write_text(
        "import taichi_go as ti\n@ti.dataclass\nclass Point:\n    x: ti.i32\n"
        "    @ti.func\n    def plus(self, other: Point, extra: ti.i32) -> Point:\n"
        "        return Point(self.x + other.x + extra)\n"
        "@ti.kernel\ndef total() -> int:\n    return Point(1).plus(Point(2), 4).x\nprint(total())\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert done.stdout == "7\n", done.stderr


def test_postponed_annotations_may_name_local_aliases():
    def make(real):
        wide = ti.i64

        @ti.data_oriented
        class Solver:
            @ti.kernel
            def third(self, x: real) -> real:
                three: wide = 3
                return x / ti.cast(three, x.dtype)

        return Solver()

    assert make(ti.f64).third(1) == 1 / 3
    assert make(ti.f32).third(1) == float(np.float32(1 / 3))


def test_an_annotation_that_names_nothing_fails_at_decoration():
    def run(x: real):  # noqa: F821
        pass

    for decorator in (ti.kernel, ti.func):
        with pytest.raises(ti.TaichiSyntaxError, match="real"):
            decorator(run)


def test_postponed_annotations_are_resolved():
    # Strings are what `from __future__ import annotations` turns annotations into.
    @ti.kernel
    def scaled_sum(data: ti.types.ndarray(), factor: ti.i32) -> ti.i32:
        total = 0
        for k in range(data.shape[0]):
            total += data[k] * factor
        return total

    assert scaled_sum(np.array([4, 5, 6], np.int32), 3) == 45
