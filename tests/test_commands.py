"""The command line's `doctor` and `cache`."""

import os
import subprocess
import sys

import taichi_go as ti
from taichi_go.__main__ import main


def doctor(**environment):
    command = [sys.executable, "-m", "taichi_go", "doctor"]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=60)


def test_doctor_reports_and_runs_a_kernel():
    done = doctor(TI_CPU_MAX_NUM_THREADS="3")
    assert done.returncode == 0, done.stderr
    findings = dict(line.split(maxsplit=1) for line in done.stdout.splitlines())
    assert "llvm" in findings["LLVM"].lower()
    assert findings["threads"] == "3"
    assert int(findings["lanes"].split()[0]) >= 4
    assert findings["kernel"].endswith("agrees with NumPy")


def test_doctor_says_what_is_wrong(tmp_path):
    done = doctor(TI_LLVM_PATH=str(tmp_path))
    assert done.returncode == 1
    assert "NumPy" in done.stdout and "needs LLVM" in done.stderr and "Traceback" not in done.stderr


def test_cleaning_the_cache_leaves_other_files(fresh, tmp_path, capsys):
    @ti.kernel
    def scaled(x: int) -> int:
        return x * 918_273

    fresh(offline_cache_file_path=str(tmp_path))
    with_cache = ["cache", "--path", str(tmp_path)]
    assert scaled(2) == 1_836_546
    entries = list(tmp_path.glob("*/*"))
    notes = entries[0].with_name("notes.txt")
    notes.write_text("mine")
    assert main(with_cache) == 0
    assert f"{len(entries)} files" in capsys.readouterr().out
    assert main([*with_cache, "clean"]) == 0
    assert list(tmp_path.glob("*/*")) == [notes]
