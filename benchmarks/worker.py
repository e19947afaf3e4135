"""The process of one peer on one case. It serves pickled requests from standard input."""

import importlib
import os
import pickle
import re
import statistics
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import catalog
from benchmarks.catalog import Case
from benchmarks.workload import Workload


class Server:
    """Each public method is a request."""

    def load(self, peer: str, case: Case, threads: int, folder: Path) -> None:
        self._workload = _build(peer, case, threads, folder)
        self._workload.reset()
        self._sync = sys.modules["taichi"].sync if "taichi" in sys.modules else lambda: None

    def step(self) -> float:
        start = time.perf_counter()
        self._workload.step()
        self._sync()
        return time.perf_counter() - start

    def turn(self, seconds: float) -> float:
        """The median time of a step, over as many steps as fit into `seconds`."""
        self._workload.reset()
        # The first step wakes threads and refills caches. It counts only if it is too long for that to matter.
        times = [first] if (first := self.step()) > 2 * seconds else []
        deadline = time.perf_counter() + seconds - sum(times)
        while not times or time.perf_counter() < deadline:
            times.append(self.step())
        return statistics.median(times)

    def peak_bytes(self) -> int:
        """Known only on Linux."""
        status = Path("/proc/self/status").read_text() if sys.platform == "linux" else "VmHWM: 0"
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0])

    def result(self) -> list[np.ndarray]:
        self._workload.reset()
        self.step()
        self.step()
        result = self._workload.result()
        return [np.asarray(part) for part in (result if isinstance(result, tuple) else (result,))]

    def describe(self, attribute: str) -> str:
        """`explain()`, `ir`, `llvm_ir` or `asm` of each kernel that a step launches, gradient kernels included."""
        from taichi_go._launch import observers

        texts: dict[Any, str] = {}

        def note(launch: observers.Launch, proceed: Callable[[observers.Launch], Any]) -> Any:
            if launch.kernel not in texts:
                text = getattr(launch.kernel.compile(*launch.arguments), attribute)
                texts[launch.kernel] = f"-- {launch.kernel.__name__}\n{text() if callable(text) else text}"
            return proceed(launch)

        observers.add(note, innermost=True)
        self.step()
        observers.remove(note)
        return "\n".join(texts.values())


def _build(peer: str, case: Case, threads: int, folder: Path) -> Workload:
    if peer == catalog.COPY:
        from benchmarks.numpy_versions import plain_copy

        return plain_copy.build(case.traffic, threads)
    if peer in (catalog.ISPC_8, catalog.ISPC_16):
        from benchmarks import ispc_versions

        return ispc_versions.build(case.module, 8 if peer == catalog.ISPC_8 else 16, folder)
    if peer in (catalog.NUMBA, catalog.NUMPY, catalog.LIBRARY, catalog.HALIDE):
        os.environ |= dict.fromkeys(("NUMBA_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "HL_NUM_THREADS"), str(threads))
        package = f"{peer}_versions"
    else:
        _start_kernel_language(peer, threads, folder)
        package = "kernels"
    workload: Workload = importlib.import_module(f"benchmarks.{package}.{case.module}").build(**case.parameters)
    return workload


def _start_kernel_language(peer: str, threads: int, folder: Path) -> None:
    unguarded = peer == catalog.UNGUARDED
    ti = sys.modules["taichi"] = importlib.import_module(catalog.OURS if unguarded else peer)
    options = {"memory_safe": False} if unguarded else {}
    ti.init(arch=ti.cpu, cpu_max_num_threads=threads, offline_cache_file_path=str(folder), **options)


def main() -> None:
    # Peers print banners, so the replies get a descriptor of their own.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    warnings.simplefilter("ignore", SyntaxWarning)
    server = Server()
    while True:
        try:
            method, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            reply = True, getattr(server, method)(*arguments)
        except Exception:
            reply = False, traceback.format_exc()
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    main()
