import halide as hl
import numpy as np

from benchmarks.halide_versions import scheduled
from benchmarks.inputs import photograph
from benchmarks.workload import Workload


def build() -> Workload:
    # A padded row of bytes is one axis, or the scheduler would give its lanes to the three channels.
    rows = hl.Buffer(np.pad(photograph(720, 1280), ((1, 1), (1, 1), (0, 0)), "edge").reshape(722, -1)).copy()
    x, y, grown = hl.Var(), hl.Var(), hl.Func()
    grown[x, y] = hl.max(*[rows[x + 3 * dx, y + dy] for dy, dx in np.ndindex(3, 3)])
    flat = scheduled(grown, np.zeros((720, 3 * 1280), np.uint8))
    return Workload(flat.step, lambda: flat.result().reshape(720, 1280, 3))
