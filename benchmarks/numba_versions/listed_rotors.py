import numpy as np
from numba import prange

from benchmarks.inputs import local_shuffle, uniform
from benchmarks.numba_versions import f32, parallel
from benchmarks.workload import Workload

ROTORS = 200_000


@parallel
def turn(order: np.ndarray, rotor: np.ndarray) -> None:
    for k in prange(ROTORS):
        at = order[k]
        rotor[at, 1] += f32(0.01) * (np.sin(rotor[at, 0]) - np.tanh(rotor[at, 1]))
        rotor[at, 0] += f32(0.01) * rotor[at, 1]


def build() -> Workload:
    order, rotor = local_shuffle(ROTORS), np.zeros((ROTORS, 2), f32)
    return Workload(lambda: turn(order, rotor), lambda: rotor, lambda: np.copyto(rotor, uniform((ROTORS, 2), -3, 3)))
