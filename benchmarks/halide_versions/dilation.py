import halide as hl
import numpy as np

from benchmarks.halide_versions import scheduled
from benchmarks.inputs import photograph
from benchmarks.workload import Workload


def build() -> Workload:
    source = hl.BoundaryConditions.repeat_edge(hl.Buffer(photograph(720, 1280)).copy())
    channel, x, y, grown = hl.Var(), hl.Var(), hl.Var(), hl.Func()
    grown[channel, x, y] = hl.max(*[source[channel, x + dx - 1, y + dy - 1] for dy, dx in np.ndindex(3, 3)])
    return scheduled(grown, np.zeros((720, 1280, 3), np.uint8))
