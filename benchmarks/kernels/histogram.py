"""A histogram of 256 bins: every iteration adds to a cell that others add to."""

import taichi as ti

from benchmarks.inputs import bell_curve
from benchmarks.workload import Workload

SAMPLES, BINS = 1 << 22, 256


def build() -> Workload:
    samples, counts = ti.field(ti.f32, shape=SAMPLES), ti.field(ti.i32, shape=BINS)

    @ti.kernel
    def tally():
        for b in counts:
            counts[b] = 0
        for i in samples:
            counts[int(samples[i] * BINS)] += 1

    samples.from_numpy(bell_curve(SAMPLES))
    return Workload(tally, counts.to_numpy)
