"""The disk cache, from the user's side."""

import os
import subprocess
import sys

import taichi_go as ti

PROGRAM = """
import sys
import taichi_go as ti
ti.init(offline_cache_file_path=sys.argv[1])
OFFSET = int(sys.argv[2])

@ti.kernel
def total(n: ti.i32) -> ti.i32:
    result = 0
    for i in range(n):
        result += i + OFFSET
    return result

print(total(10))
"""


def test_processes_share_entries_and_recover_from_damage(tmp_path):
    script, cache = tmp_path / "program.py", tmp_path / "cache"
    script.write_text(PROGRAM)

    def run(*offsets):
        commands = [[sys.executable, script, cache, str(offset)] for offset in offsets]
        processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
        return [int(process.communicate()[0]) for process in processes]

    def entries():
        return {path: path.stat().st_ino for path in cache.rglob("*") if path.is_file()}

    assert run(0, 0, 1) == [45, 45, 55]
    written = entries()
    assert written and run(1) == [55] and entries() == written
    for path in written:
        path.write_bytes(path.read_bytes()[:-40] + bytes(40 * [7]))
    assert run(0) == [45] and entries() != written


def test_a_cache_that_is_off_or_unusable_stores_nothing(fresh, tmp_path):
    @ti.kernel
    def constant(value: ti.template()) -> ti.i32:
        return value

    file = tmp_path / "file"
    file.touch()
    fresh(offline_cache=False, offline_cache_file_path=tmp_path)
    assert constant(918_273) == 918_273
    fresh(offline_cache_file_path=file)
    assert constant(918_274) == 918_274
    assert list(tmp_path.iterdir()) == [file]


TALKATIVE = """
import sys, warnings
import numpy as np
import taichi_go as ti
folder, word, size, lanes, step = sys.argv[1:3] + [int(number) for number in sys.argv[3:]]
ti.init(offline_cache_file_path=folder, simd_width=lanes)
warnings.showwarning = lambda message, category, file, line, *_: print("warning at", line)
cells = ti.field(ti.i32, shape=size)

@ti.kernel
def talk(values: ti.types.ndarray(), divisor: ti.i32):
    for i in values:
        cells[i] = values[i]
    print(word, cells[1])
    print(1 // divisor)

values = np.arange(40 * step, dtype=np.int32)[::step]
try:
    talk(values, 0)
except ZeroDivisionError as error:
    print("failure at", str(error).split("line ")[1].split(",")[0])
talk(values, 1)
print(talk.compile(values, 1).explain().split(", ")[1].strip())
"""


def test_nothing_that_a_warm_start_says_is_stale(tmp_path):
    script, cache = tmp_path / "program.py", tmp_path / "cache"

    def run(word="hello", size=30, lanes=4, step=1, blank_lines=0):
        script.write_text("\n" * blank_lines + TALKATIVE)
        command = [sys.executable, script, cache, word, str(size), str(lanes), str(step)]
        said = subprocess.run(
            command, env=os.environ | {"TI_VERIFY_IR": "0"}, capture_output=True, text=True, check=True
        )
        expected = [f"{word} {step}", f"failure at {15 + blank_lines}", f"{word} {step}", "1"]
        expected += [f"warning at {13 + blank_lines}"] * (size < 40) + [f"{lanes} lanes"]
        assert said.stdout.splitlines() == expected
        return sum(path.is_file() for path in cache.rglob("*"))

    entries = run()
    assert run() == entries
    # New words or lines need only a new list of the same machine code.
    assert run(word="goodbye") == entries + 1
    assert run(blank_lines=2) == entries + 2
    assert run(size=40) < run(lanes=8) < run(step=2) == run()
