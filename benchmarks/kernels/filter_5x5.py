"""Filters a picture with weights from a field, repeating its edge; or the gradient of that."""

import taichi as ti

from benchmarks.inputs import uniform
from benchmarks.workload import Workload

HEIGHT, WIDTH = 720, 1280
source, filtered = (ti.field(ti.f32, (HEIGHT, WIDTH), needs_grad=True) for _ in range(2))
weights = ti.field(ti.f32, (5, 5), needs_grad=True)


@ti.kernel
def apply():
    for y, x in filtered:
        for dy, dx in ti.static(ti.ndrange(5, 5)):
            near = source[min(max(y + dy - 2, 0), HEIGHT - 1), min(max(x + dx - 2, 0), WIDTH - 1)]
            filtered[y, x] += weights[dy, dx] * near


def forward() -> None:
    filtered.fill(0)
    apply()


def reset() -> None:
    source.grad.fill(0)
    weights.grad.fill(0)


def build(gradient: bool = False) -> Workload:
    for seed, field in enumerate((source, weights, filtered.grad)):
        field.from_numpy(uniform(field.shape, -1, 1, seed))
    if gradient:
        return Workload(apply.grad, lambda: (source.grad.to_numpy(), weights.grad.to_numpy()), reset)
    return Workload(forward, filtered.to_numpy)
