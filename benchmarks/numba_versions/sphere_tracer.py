import math

import numpy as np
from numba import prange

from benchmarks.numba_versions import f32, parallel, serial
from benchmarks.workload import Workload

SIZE = 384


@serial
def clearance(x: f32, y: f32, z: f32) -> f32:
    ball = math.sqrt(x * x + y * y + z * z) - f32(1)
    outward = math.sqrt(x * x + z * z) - f32(1.4)
    ring = math.sqrt(outward * outward + y * y) - f32(0.2)
    return min(ball, ring, y + f32(1))


@parallel
def trace(depth: np.ndarray) -> None:
    for x in prange(SIZE):
        for y in range(SIZE):
            across, up = f32(x) / f32(SIZE) - f32(0.5), f32(y) / f32(SIZE) - f32(0.5)
            ahead = f32(1) / math.sqrt(across * across + up * up + f32(1))
            across, up = across * ahead, up * ahead
            travelled = f32(0)
            for _ in range(64):
                gap = clearance(across * travelled, up * travelled, ahead * travelled - f32(3))
                if gap < f32(1e-3) or travelled > f32(20):
                    break
                travelled += gap
            depth[x, y] = travelled


def build() -> Workload:
    depth = np.zeros((SIZE, SIZE), f32)
    return Workload(lambda: trace(depth), lambda: depth)
