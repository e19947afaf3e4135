import numpy as np

from benchmarks.numba_versions import f32, serial
from benchmarks.workload import Workload


# A plain serial function of an array is Numba's cheapest way to do this; jitclass and prange both cost more.
@serial
def top_up(levels: np.ndarray, amount: float) -> None:
    for i in range(levels.size):
        levels[i] += f32(amount)


def build(calls: int) -> Workload:
    levels = np.zeros(16, f32)

    def step() -> None:
        for _ in range(calls):
            top_up(levels, 0.5)

    return Workload(step, lambda: levels, lambda: levels.fill(0))
