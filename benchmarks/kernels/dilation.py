"""Gives each channel of a photograph the greatest value among its 3x3 neighbours."""

import numpy as np
import taichi as ti

from benchmarks.inputs import photograph
from benchmarks.workload import Workload

HEIGHT, WIDTH = 720, 1280
Photograph = ti.types.ndarray(ti.u8, 3)


@ti.kernel
def dilate(source: Photograph, grown: Photograph):
    for y, x, channel in grown:
        greatest = ti.u8(0)
        for dy, dx in ti.static(ti.ndrange((-1, 2), (-1, 2))):
            row, column = min(max(y + dy, 0), source.shape[0] - 1), min(max(x + dx, 0), source.shape[1] - 1)
            greatest = ti.u8(max(ti.i32(greatest), source[row, column, channel]))
        grown[y, x, channel] = greatest


def build() -> Workload:
    source, grown = photograph(HEIGHT, WIDTH), np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    return Workload(lambda: dilate(source, grown), lambda: grown)
