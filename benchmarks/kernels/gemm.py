"""The product of two matrices with odd extents, in three plain loops; or its gradient."""

import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload

ROWS, INNER, COLUMNS = 333, 301, 350
left, right = ti.field(ti.f32, (ROWS, INNER), needs_grad=True), ti.field(ti.f32, (INNER, COLUMNS), needs_grad=True)
product = ti.field(ti.f32, (ROWS, COLUMNS), needs_grad=True)


@ti.kernel
def multiply():
    for i, j in product:
        for k in range(INNER):
            product[i, j] += left[i, k] * right[k, j]


def forward() -> None:
    product.fill(0)
    multiply()


def reset() -> None:
    left.grad.fill(0)
    right.grad.fill(0)


def build(gradient: bool = False) -> Workload:
    for seed, field in enumerate((left, right, product.grad)):
        field.from_numpy(uniform(field.shape, -1, 1, seed))
    if gradient:
        return Workload(multiply.grad, lambda: (left.grad.to_numpy(), right.grad.to_numpy()), reset)
    return Workload(forward, product.to_numpy)
