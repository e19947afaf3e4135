"""The command line's `doctor` and `cache`."""

import argparse
import platform
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import taichi_go as ti
from taichi_go import _runtime
from taichi_go._launch import backend

_OPTIONAL = {"pygame": "windows", "PIL": "images", "scipy": "sparse matrices", "torch": "PyTorch"}


def add_commands(subparsers: Any) -> None:
    summary = "report the LLVM, the CPU, lanes and threads, and run a kernel"
    subparsers.add_parser("doctor", help=summary, description=summary).set_defaults(handler=_doctor)
    summary = "show or empty the disk cache of compiled kernels"
    parser = subparsers.add_parser("cache", help=summary, description=summary)
    parser.add_argument("action", nargs="?", choices=["show", "clean"], default="show")
    parser.add_argument("-p", "--path", type=Path, help="the cache's folder, if ti.init was given another")
    parser.set_defaults(handler=_cache)


def _cache(args: argparse.Namespace) -> int:
    try:
        config = _runtime.config()
        folder = args.path or Path(config.offline_cache_file_path)
        # Only what llvmjit/cache writes, since the folder may hold other things.
        sizes = {path: _size(path) for path in folder.glob("[0-9a-f][0-9a-f]/*.tigo")}
        held = f"{len(sizes)} files, {sum(sizes.values()) / 2**20:.1f} MiB"
        if args.action == "show":
            print(f"{folder}: {held} of at most {config.offline_cache_max_size_of_files / 2**20:.0f} MiB")
            return 0
        for path in sizes:
            path.unlink(missing_ok=True)
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    print(f"{folder}: removed {held}")
    return 0


def _size(path: Path) -> int:
    try:
        return path.lstat().st_size
    except FileNotFoundError:  # A running program has just dropped it.
        return 0


def _doctor(_args: argparse.Namespace) -> int:
    try:
        for subject, finding in _findings():
            print(f"{subject:10}{finding}", flush=True)
    except Exception as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


def _findings() -> Iterator[tuple[str, str]]:
    import importlib.metadata  # Slow to import, and the other commands start programs.
    import importlib.util

    version = next((each.version for each in importlib.metadata.distributions(name="taichi_go")), "(not installed)")
    yield "taichi_go", f"{version} in {Path(ti.__file__).parent}"
    yield "Python", f"{platform.python_version()} with NumPy {np.__version__}"
    missing = [purpose for module, purpose in _OPTIONAL.items() if importlib.util.find_spec(module) is None]
    yield "extras", f"missing for {', '.join(missing)}" if missing else "all found"
    ti.init(offline_cache=False)
    config = _runtime.config()
    found = backend.details(config)
    yield "LLVM", f"{found['version']} in {found['path']}"
    features = [
        name
        for name in ("sse4.2", "avx2", "avx512f", "fma", "f16c", "neon")
        if f"+{name}" in found["features"].split(",")
    ]
    yield "CPU", " ".join([found["cpu"], f"({found['triple']})", *features])
    yield "lanes", str(config.simd_width or f"{found['vector_bytes'] // 4} or more, chosen for each loop")
    yield "threads", str(config.cpu_max_num_threads)
    yield "cache", config.offline_cache_file_path
    yield "kernel", _try_kernel()


def _try_kernel() -> str:
    @ti.kernel
    def waves(angles: ti.types.NDArray, heights: ti.types.NDArray) -> None:
        for i in angles:
            heights[i] = ti.sin(angles[i])

    angles = np.linspace(0, 100, 1 << 20, dtype=np.float32)
    heights = np.zeros_like(angles)
    start = time.perf_counter()
    waves(angles, heights)
    elapsed = time.perf_counter() - start
    if not np.allclose(heights, np.sin(angles), atol=1e-6):
        raise RuntimeError("a kernel ran, but its result differs from NumPy's")
    return f"compiled and ran in {elapsed * 1000:.0f} ms, and agrees with NumPy"
