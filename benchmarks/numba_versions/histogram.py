import numpy as np
from numba import get_num_threads, prange

from benchmarks.inputs import bell_curve
from benchmarks.numba_versions import f32, parallel
from benchmarks.workload import Workload

SAMPLES, BINS = 1 << 22, 256


@parallel
def tally(samples: np.ndarray, threads: int) -> np.ndarray:
    # Numba has no atomic add on a CPU, so each thread counts into a row of its own.
    counts = np.zeros((threads, BINS), np.int32)
    for thread in prange(threads):
        for sample in samples[thread * SAMPLES // threads : (thread + 1) * SAMPLES // threads]:
            counts[thread, int(sample * f32(BINS))] += 1
    return counts.sum(axis=0)


def build() -> Workload:
    samples, threads = bell_curve(SAMPLES), get_num_threads()
    return Workload(lambda: tally(samples, threads), lambda: tally(samples, threads))
