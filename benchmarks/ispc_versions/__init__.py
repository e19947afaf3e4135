"""Builds kernels.ispc and wraps its functions as workloads."""

import ctypes
import subprocess
from pathlib import Path

import numpy as np

from benchmarks.inputs import uniform
from benchmarks.workload import Workload


def build(name: str, lanes: int, folder: Path) -> Workload:
    source, code, library = Path(__file__).with_name("kernels.ispc"), folder / "kernels.o", folder / "kernels.so"
    subprocess.run(["ispc", "-O3", "--pic", "--woff", f"--target=avx2-i32x{lanes}", source, "-o", code], check=True)
    subprocess.run(["cc", "-shared", code, "-o", library], check=True)
    function = ctypes.CDLL(str(library))[name]
    output, arguments = _arguments(name)
    return Workload(lambda: function(*arguments), lambda: output)


def _arguments(name: str) -> tuple[np.ndarray, tuple[object, ...]]:
    if name == "julia":
        shade = np.zeros((1024, 512), np.float32)
        return shade, (shade.ctypes, *shade.shape, ctypes.c_float(-0.8), ctypes.c_float(0.2))
    if name == "sphere_tracer":
        depth = np.zeros((384, 384), np.float32)
        return depth, (depth.ctypes, len(depth))
    source = uniform({"n_body": (3072, 3), "elementary": (1 << 21,)}[name])
    output = np.zeros_like(source)
    return output, (source.ctypes, output.ctypes, len(source))
