"""Products of large local matrices, for compile time."""

import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.kernels._warm_up import load_compiler
from benchmarks.workload import Workload

COUNT = 256


def build(order: int) -> Workload:
    left, right, product = (ti.Matrix.field(order, order, ti.f32, shape=COUNT) for _ in range(3))

    @ti.kernel
    def multiply():
        for i in product:
            product[i] = left[i] @ right[i]

    left.from_numpy(uniform((COUNT, order, order), seed=1))
    right.from_numpy(uniform((COUNT, order, order), seed=2))
    load_compiler()
    return Workload(multiply, product.to_numpy)
