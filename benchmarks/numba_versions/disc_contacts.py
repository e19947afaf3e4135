import numpy as np
from numba import prange

from benchmarks.inputs import sorted_discs
from benchmarks.numba_versions import f32, parallel
from benchmarks.workload import Workload

DISCS, CELLS = 60_000, 120


@parallel
def collide(centre: np.ndarray, start: np.ndarray, push: np.ndarray) -> None:
    for i in prange(DISCS):
        x, y, push_x, push_y = centre[i, 0], centre[i, 1], f32(0), f32(0)
        for row in range(max(int(x) - 1, 0), min(int(x) + 2, CELLS)):
            for column in range(max(int(y) - 1, 0), min(int(y) + 2, CELLS)):
                for j in range(start[row * CELLS + column], start[row * CELLS + column + 1]):
                    dx, dy = x - centre[j, 0], y - centre[j, 1]
                    if j != i and dx * dx + dy * dy < f32(1):
                        depth = f32(1) - np.sqrt(dx * dx + dy * dy)
                        push_x, push_y = push_x + dx * depth, push_y + dy * depth
        push[i, 0], push[i, 1] = push_x, push_y


def build() -> Workload:
    discs, push = sorted_discs(DISCS, CELLS), np.zeros((DISCS, 2), f32)
    return Workload(lambda: collide(*discs, push), lambda: push)
