import numpy as np
from numba import prange

from benchmarks.numba_versions import parallel
from benchmarks.workload import Workload

STARTS = 600_000


@parallel
def count(steps: np.ndarray) -> None:
    for i in prange(STARTS):
        n = start = np.int64(i) + 2
        steps[i] = 0
        while n >= start:
            n = 3 * n + 1 if n % 2 else n // 2
            steps[i] += 1


def build() -> Workload:
    steps = np.zeros(STARTS, np.int32)
    return Workload(lambda: count(steps), lambda: steps)
