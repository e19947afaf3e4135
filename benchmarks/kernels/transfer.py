"""A whole field copied to or from NumPy."""

import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload


def build(shape: tuple[int, ...], outward: bool) -> Workload:
    array, field = uniform(shape), ti.field(ti.f32, shape=shape)
    if outward:
        field.from_numpy(array)
        return Workload(field.to_numpy, field.to_numpy)
    return Workload(lambda: field.from_numpy(array), field.to_numpy)
