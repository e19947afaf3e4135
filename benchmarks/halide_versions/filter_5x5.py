import halide as hl
import numpy as np

from benchmarks.halide_versions import scheduled
from benchmarks.inputs import uniform
from benchmarks.workload import Workload


def build() -> Workload:
    source = hl.BoundaryConditions.repeat_edge(hl.Buffer(uniform((720, 1280), -1, 1, 0)).copy())
    weights, x, y, filtered = hl.Buffer(uniform((5, 5), -1, 1, 1)).copy(), hl.Var(), hl.Var(), hl.Func()
    terms = [weights[hl.Expr(dx), hl.Expr(dy)] * source[x + dx - 2, y + dy - 2] for dy, dx in np.ndindex(5, 5)]
    filtered[x, y] = sum(terms[1:], terms[0])
    return scheduled(filtered, np.zeros((720, 1280), np.float32))
