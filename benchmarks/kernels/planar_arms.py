"""Places the joints of many arms. Each link needs the one before it, and the arm is the last index of every field."""

import numpy as np
import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload

LINKS, ARMS = 24, 16_384
bend, heading = ti.field(ti.f32, (LINKS, ARMS)), ti.field(ti.f32, (LINKS, ARMS))
joint = ti.Vector.field(2, ti.f32, (LINKS, ARMS))
parent = ti.field(ti.i32, LINKS)


@ti.kernel
def place():
    for arm in range(ARMS):
        for link in range(1, LINKS):
            heading[link, arm] = heading[parent[link], arm] + bend[link, arm]
            reach = ti.Vector([ti.cos(heading[link, arm]), ti.sin(heading[link, arm])])
            joint[link, arm] = joint[parent[link], arm] + reach


def build() -> Workload:
    bend.from_numpy(uniform((LINKS, ARMS), -1, 1))
    parent.from_numpy(np.arange(LINKS, dtype=np.int32) * 3 // 4)
    return Workload(place, joint.to_numpy)
