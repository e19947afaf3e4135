import math

import numpy as np
from numba import prange

from benchmarks.inputs import uniform
from benchmarks.numba_versions import f32, parallel
from benchmarks.workload import Workload

BODIES = 3072


@parallel
def attract(position: np.ndarray, acceleration: np.ndarray) -> None:
    for body in prange(BODIES):
        pull_x, pull_y, pull_z = f32(0), f32(0), f32(0)
        for other in range(BODIES):
            x = position[other, 0] - position[body, 0]
            y = position[other, 1] - position[body, 1]
            z = position[other, 2] - position[body, 2]
            distance = math.sqrt(x * x + y * y + z * z + f32(1e-3))
            strength = f32(1) / (distance * distance * distance)
            pull_x += x * strength
            pull_y += y * strength
            pull_z += z * strength
        acceleration[body, 0] = pull_x
        acceleration[body, 1] = pull_y
        acceleration[body, 2] = pull_z


def build() -> Workload:
    position, acceleration = uniform((BODIES, 3)), np.zeros((BODIES, 3), f32)
    return Workload(lambda: attract(position, acceleration), lambda: acceleration)
