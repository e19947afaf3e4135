"""What pyright, mypy and an editor make of programs that use the package."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from test_docs import PAGES, program

import taichi_go as ti

ROOT = Path(__file__).parents[1]

# Each line that ends in "# wrong" must be refused, and no other.
CALLS = """
import numpy as np
import taichi_go as ti
import taichi_go.math as tm

@ti.dataclass
class Ball:
    centre: tm.vec3
    radius: ti.f32

@ti.func
def gap(ball: Ball, point: tm.vec3) -> ti.f32:
    return (point - ball.centre).norm() - ball.radius

@ti.kernel
def nearest(points: ti.Template, out: ti.types.NDArray[ti.f32], radius: ti.f32, count: ti.i32) -> ti.f32:
    for i in range(count):
        out[i] = gap(Ball(tm.vec3(0.0), radius), points[i]) + ti.f32(i)
    return out[0]

@ti.data_oriented
class Pond:
    def __init__(self) -> None:
        self.drops = ti.Vector.field(2, ti.f32)
        self.block = ti.root.pointer(ti.i, 4)

    @ti.kernel
    def step(self, dt: float) -> int:
        for i in self.block:
            v = ti.Vector([dt, 0])
            v.x = 2
            v = v.normalized()
        return 1

x, out = ti.Vector.field(3, ti.f32, shape=10), np.zeros(10, np.float32)
print(nearest(x, out, 0.5, 10) + 1.0, nearest(x, ti.ndarray(ti.f32, 10), count=1, radius=2), Pond().step(0.1) << 1)
print(nearest.compile(x, out, 0.5, 10).explain(), nearest.grad(x, out, 0.5, 10), ti.Format.r32f)
nearest(x, out, "half", 10)  # wrong
nearest(x, out, 0.5, 1.5)  # wrong
nearest(x, out, 0.5)  # wrong
nearest.grad(x, out, 0.5, 10, 11)  # wrong
nearest(x, out, 0.5, 10).upper()  # wrong
Pond().step("slowly")  # wrong
gap(1)  # wrong
ti.feild(ti.f32, 3)  # wrong
"""


@pytest.mark.parametrize("checker", ["mypy", "pyright"])
def test_the_gallery_is_accepted_and_wrong_calls_are_refused(checker, tmp_path):
    pytest.importorskip(checker)
    sources = {path.name: path.read_text(encoding="utf-8") for path in (ROOT / "examples").rglob("[!_]*.py")}
    sources |= {"manual.py": program(PAGES["editors.md"]), "calls.py": CALLS}
    for name, text in sources.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    # Other libraries may be absent, or take a minute to read.
    others = "torch", "dask", "distributed", "mpi4py"
    (tmp_path / "mypy.ini").write_text(
        f"[mypy]\n[mypy-{','.join(f'{name}.*' for name in others)}]\nfollow_imports=skip\nignore_missing_imports=True\n"
    )
    (tmp_path / "pyrightconfig.json").write_text('{"reportMissingImports": false}')
    where = ["--pythonpath", sys.executable] if checker == "pyright" else []
    done = subprocess.run([sys.executable, "-m", checker, *where, "."], cwd=tmp_path, capture_output=True, text=True)
    refused = set(re.findall(r"(\w+\.py):(\d+)[:\d -]*error", done.stdout))
    wrong = {("calls.py", str(k)) for k, line in enumerate(CALLS.splitlines(), 1) if line.endswith("# wrong")}
    assert refused == wrong, done.stdout + done.stderr


@pytest.mark.parametrize("module", ["", ".types", ".math", ".ui"])
def test_every_name_has_a_docstring_that_can_be_read_without_running_anything(module):
    griffe = pytest.importorskip("griffe")
    seen = griffe.load(f"taichi_go{module}", search_paths=[Path(ti.__file__).parents[1]])
    if not module:
        running = {name for name in dir(ti) if not name.startswith("_")}
        assert running - set(seen.exports) <= {"argpack", "as_taichi", "examples", "experimental"}
    ours = [seen[name] for name in seen.exports if not getattr(seen[name], "target_path", "").startswith("math.")]
    assert [member.name for member in ours if not member.docstring] == []
