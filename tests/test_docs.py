"""The Python samples of each page run, in order, as one program; and the reference leaves no public name out."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import taichi_go as ti

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page.read_text(encoding="utf-8") for page in [*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md")]}


def program(page):
    """Blank out all but the samples, so that a traceback gives the page's own line numbers."""
    lines, is_sample = [], False
    for line in page.splitlines():
        is_fence = line.startswith("```")
        lines.append(line if is_sample and not is_fence else "")
        if is_fence:
            is_sample = line == "```python"
    return "\n".join(lines)


@pytest.mark.parametrize("name", sorted(name for name, page in PAGES.items() if program(page).strip()))
def test_samples_run(name, tmp_path):
    script = tmp_path / f"samples_of_{Path(name).stem}.py"
    script.write_text(program(PAGES[name]), encoding="utf-8")
    # The samples run in a scratch folder and without a display, so a window that they open must close by itself.
    environment = {key: value for key, value in os.environ.items() if key not in ("DISPLAY", "WAYLAND_DISPLAY")}
    environment |= {"PYTHONPATH": str(Path(ti.__file__).parents[1]), "TI_GUI_FRAMES": "2"}
    done = subprocess.run(
        [sys.executable, script], cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr


def test_the_reference_lists_every_public_name():
    words = set(re.findall(r"\w+", PAGES["api.md"]))
    compatible = {"argpack", "as_taichi", "examples", "experimental", "lang", "simt"}  # present once they are imported
    assert {name for name in dir(ti) if not name.startswith("_")} - words - compatible == set()
