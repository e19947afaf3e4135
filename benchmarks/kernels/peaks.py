"""Lists the local maxima of a picture. Each takes its slot from a counter."""

import numpy as np
import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload

SIDE = 1200
picture, found, count = ti.field(ti.f32, (SIDE, SIDE)), ti.field(ti.i32, SIDE * SIDE // 2), ti.field(ti.i32, ())


@ti.kernel
def search():
    count[None] = 0
    for y, x in ti.ndrange((1, SIDE - 1), (1, SIDE - 1)):
        if picture[y, x] > max(picture[y - 1, x], picture[y + 1, x], picture[y, x - 1], picture[y, x + 1]):
            found[ti.atomic_add(count[None], 1)] = y * SIDE + x


def build() -> Workload:
    picture.from_numpy(uniform((SIDE, SIDE)))
    return Workload(search, lambda: np.sort(found.to_numpy()[: count[None]]))
