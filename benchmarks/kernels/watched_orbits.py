"""Moves planets round a star, and reports any that escapes. None does."""

import numpy as np
import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload

PLANETS, STEPS = 50_000, 20
planet = ti.Vector.field(4, ti.f32, PLANETS)


@ti.kernel
def advance():
    for i in planet:
        place, speed = planet[i].xy, planet[i].zw
        for _ in range(STEPS):
            speed -= 0.001 * place / place.norm() ** 3
            place += 0.001 * speed
            if place.norm() > 1000:
                print("planet", i, "has escaped")
        planet[i].xy, planet[i].zw = place, speed


def build() -> Workload:
    start = uniform((PLANETS, 4), 0, 0.1) + np.float32([1, 0, 0, 1])
    return Workload(advance, planet.to_numpy, lambda: planet.from_numpy(start))
