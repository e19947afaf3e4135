"""The disk cache, from the user's side."""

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
