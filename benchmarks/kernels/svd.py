"""The rotation and the stretches of a 3x3 deformation for each particle."""

import numpy as np
import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload

PARTICLES = 1 << 16


def build() -> Workload:
    deformation = ti.Matrix.field(3, 3, ti.f32, shape=PARTICLES)
    rotation = ti.Matrix.field(3, 3, ti.f32, shape=PARTICLES)
    stretch = ti.Vector.field(3, ti.f32, shape=PARTICLES)

    @ti.kernel
    def decompose():
        for p in deformation:
            left, sigma, right = ti.svd(deformation[p])
            rotation[p] = left @ right.transpose()
            stretch[p] = [sigma[0, 0], sigma[1, 1], sigma[2, 2]]

    deformation.from_numpy(uniform((PARTICLES, 3, 3), -0.3, 0.3) + np.eye(3, dtype=np.float32))
    return Workload(decompose, lambda: (rotation.to_numpy(), stretch.to_numpy()))
