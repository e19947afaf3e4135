"""Numba has no atomics on a CPU, so each row fills a list of its own."""

import numpy as np
from numba import prange

from benchmarks.inputs import uniform
from benchmarks.numba_versions import parallel
from benchmarks.workload import Workload

SIDE = 1200


@parallel
def search(picture: np.ndarray, found: np.ndarray, counts: np.ndarray) -> None:
    for y in prange(1, SIDE - 1):
        count = 0
        for x in range(1, SIDE - 1):
            if picture[y, x] > max(picture[y - 1, x], picture[y + 1, x], picture[y, x - 1], picture[y, x + 1]):
                found[y, count] = y * SIDE + x
                count += 1
        counts[y] = count


def build() -> Workload:
    picture, found, counts = uniform((SIDE, SIDE)), np.zeros((SIDE, SIDE // 2), np.int32), np.zeros(SIDE, np.int32)
    return Workload(lambda: search(picture, found, counts), lambda: found[np.arange(SIDE // 2) < counts[:, None]])
