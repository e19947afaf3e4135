import numpy as np
from numba import prange

from benchmarks.inputs import uniform
from benchmarks.numba_versions import f32, parallel
from benchmarks.workload import Workload

LINKS, ARMS = 24, 16_384


@parallel
def place(parent: np.ndarray, bend: np.ndarray, heading: np.ndarray, joint: np.ndarray) -> None:
    for arm in prange(ARMS):
        for link in range(1, LINKS):
            angle = heading[link, arm] = heading[parent[link], arm] + bend[link, arm]
            joint[link, arm, 0] = joint[parent[link], arm, 0] + np.cos(angle)
            joint[link, arm, 1] = joint[parent[link], arm, 1] + np.sin(angle)


def build() -> Workload:
    parent, bend = np.arange(LINKS, dtype=np.int32) * 3 // 4, uniform((LINKS, ARMS), -1, 1)
    heading, joint = np.zeros((LINKS, ARMS), f32), np.zeros((LINKS, ARMS, 2), f32)
    return Workload(lambda: place(parent, bend, heading, joint), lambda: joint)
