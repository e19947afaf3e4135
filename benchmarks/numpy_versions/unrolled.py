import numpy as np

from benchmarks.inputs import uniform
from benchmarks.workload import Workload

COUNT = 256


def build(times: int) -> Workload:
    signal, taps = uniform(COUNT + times), 1 / np.arange(1, times + 1)

    def convolve() -> np.ndarray:
        return np.correlate(signal, taps)[:COUNT]

    return Workload(convolve, convolve)
