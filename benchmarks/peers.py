"""Finding peers and talking to their processes."""

import contextlib
import importlib.metadata
import importlib.util
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from benchmarks import catalog

PATIENCE_SECONDS = 90


class PeerError(Exception):
    """A peer raised, crashed or hung."""


def why_missing(peer: str) -> str | None:
    if peer in (catalog.ISPC_8, catalog.ISPC_16):
        if "avx2" not in Path("/proc/cpuinfo").read_text():
            return "this CPU has no AVX2"
        return None if shutil.which("ispc") else "ispc is not on PATH (conda-forge has it)"
    package = _package(peer)
    return None if importlib.util.find_spec(package) else f"{package} is not installed"


def version(peer: str) -> str:
    if peer in (catalog.ISPC_8, catalog.ISPC_16):
        banner = subprocess.run(["ispc", "--version"], capture_output=True, text=True, check=False).stdout
        return "ispc " + banner.partition(", ")[2].partition(" ")[0]
    if peer == catalog.LIBRARY:
        opencv = importlib.metadata.packages_distributions()["cv2"][0]
        return ", ".join(f"{name} {importlib.metadata.version(name)}" for name in ("scipy", opencv))
    try:
        return f"{_package(peer)} {importlib.metadata.version(_package(peer))}"
    except importlib.metadata.PackageNotFoundError:
        return _package(peer)


def _package(peer: str) -> str:
    return {catalog.UNGUARDED: catalog.OURS, catalog.COPY: catalog.NUMPY, catalog.LIBRARY: "cv2"}.get(peer, peer)


class Process:
    """A running worker. `call` runs a method of `worker.Server` in it."""

    def __init__(self, blas_threads: int = 1) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        search_path = [str(Path(__file__).parent.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(search_path),
            "OPENBLAS_NUM_THREADS": str(blas_threads),
            # Otherwise Taichi asks a server for its newest version, and that is timed as its start.
            "TI_SKIP_VERSION_CHECK": "ON",
            "QD_SKIP_VERSION_CHECK": "ON",
        }
        command = [sys.executable, "-m", "benchmarks.worker"]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log, env=environment
        )

    def call(self, method: str, *arguments: object) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        deadline = threading.Timer(PATIENCE_SECONDS, self._process.kill)
        deadline.start()
        try:
            pickle.dump((method, arguments), requests)
            requests.flush()
            succeeded, value = pickle.load(replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            status = self._process.wait()
            self._log.seek(0)
            ending = f"exited with status {status}" if deadline.is_alive() else f"gave no answer to `{method}` in time"
            raise PeerError(f"{self._log.read().decode(errors='replace')}\n{ending}") from None
        finally:
            deadline.cancel()
        if not succeeded:
            raise PeerError(value)
        return value

    def close(self) -> None:
        """Let the worker exit by itself, since that is when Taichi writes its cache."""
        if self._log.closed:
            return
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.communicate(timeout=20)
        self._process.kill()
        self._process.wait()
        self._log.close()
