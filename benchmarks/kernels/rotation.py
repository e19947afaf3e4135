"""Turns a picture by a quarter, so that one side of each copy crosses rows."""

import numpy as np
import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload

HEIGHT, WIDTH = 1080, 1920
Picture = ti.types.ndarray(ti.f32, 2)


@ti.kernel
def turn(source: Picture, turned: Picture):
    for x, y in turned:
        turned[x, y] = source[y, source.shape[1] - 1 - x]


def build() -> Workload:
    source, turned = uniform((HEIGHT, WIDTH)), np.zeros((WIDTH, HEIGHT), np.float32)
    return Workload(lambda: turn(source, turned), lambda: turned)
