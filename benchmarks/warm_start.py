"""Compares the warm start of two builds of taichi_go on a program of many kernels, by CPU time and without imports."""

import argparse
import importlib
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import catalog, measure

CASE = "start_many_kernels"


def start(cache: str) -> None:
    """Runs in a process of its own. Loading the compiler and LLVM is timed, as is defining the kernels."""
    ti = sys.modules["taichi"] = importlib.import_module("taichi_go")
    importlib.import_module("taichi_go.math")
    began = time.process_time()
    ti.init(arch=ti.cpu, cpu_max_num_threads=1, offline_cache_file_path=cache)
    workload = importlib.import_module(f"benchmarks.kernels.{catalog.select([CASE])[0].module}").build()
    workload.step()
    seconds = time.process_time() - began
    pickle.dump((seconds, [np.asarray(part) for part in workload.result()]), sys.stdout.buffer)


def _run(build: Path, cache: Path) -> tuple[float, list[np.ndarray]]:
    code = f"from benchmarks.warm_start import start; start({str(cache)!r})"
    # NumPy's own threads spin for a while after it is imported, which would count.
    environment = os.environ | {
        "PYTHONPATH": f"{build}{os.pathsep}{Path(__file__).parent.parent}",
        "OMP_NUM_THREADS": "1",
    }
    return pickle.loads(
        subprocess.run([sys.executable, "-c", code], env=environment, stdout=subprocess.PIPE, check=True).stdout
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.warm_start", description=__doc__)
    parser.add_argument("peer", type=Path, help="the folder that holds the other build's taichi_go")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    if not (options.peer / "taichi_go").is_dir():
        parser.error(f"{options.peer} holds no taichi_go")
    builds = [Path(__file__).resolve().parent.parent / "python", options.peer.resolve()]
    with tempfile.TemporaryDirectory() as folder:
        cold, *warm = (
            [_run(build, Path(folder, str(k))) for k, build in enumerate(builds)] for _ in range(1 + options.rounds)
        )
    for ours, theirs in warm:
        if reason := measure.disagreement(catalog.select([CASE])[0], ours[1], theirs[1]):
            print(f"the results differ: {reason}")
            return 1
    for k, name in enumerate(("this build", "the peer")):
        print(f"{name}: cold {1000 * cold[k][0]:.0f} ms, warm {1000 * statistics.median(r[k][0] for r in warm):.0f} ms")
    ratios = [theirs[0] / ours[0] for ours, theirs in warm]
    print(f"warm start: {statistics.median(ratios):.2f}x ({min(ratios):.2f}-{max(ratios):.2f})")
    return 0


if __name__ == "__main__":
    sys.exit(main())
