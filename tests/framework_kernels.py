"""Kernels for the tests of PyTorch and JAX, each with the same function in a framework's own operations."""

import taichi_go as ti

Array = ti.types.ndarray()


@ti.kernel
def wave(x: Array, scale: ti.f64, y: Array):
    for i in range(x.shape[0] - 1):
        y[i] = scale * ti.sin(x[i]) * x[i + 1]


def wave_in(library, x, scale):
    return library.concatenate([scale * library.sin(x[:-1]) * x[1:], 0 * x[:1]])


@ti.kernel
def relax(x: Array, line: ti.types.vector(2, ti.f64), steps: ti.i32, y: Array, total: Array, count: Array):
    """It has a carried variable, an output with first contents that it reads back, and one of integers."""
    for i in x:
        value = x[i]
        for _ in range(steps):
            value = ti.sqrt(value * value + line[0]) * line[1]
        y[i] += value
    for i in y:
        total[None] += y[i] ** 3
        count[None] += 1


def relax_outputs(library):
    return {
        "y": lambda x, line, steps: x * x,
        "total": lambda x, line, steps: library.zeros_like(x[0]),
        "count": lambda x, line, steps: library.zeros((), dtype=library.int32),
    }


def relax_in(library, x, line, steps):
    value = x
    for _ in range(steps):
        value = library.sqrt(value * value + line[0]) * line[1]
    y = x * x + value
    return y, (y**3).sum(), len(x)


@ti.kernel
def jitter(x: Array, y: Array):
    for i in x:
        y[i] = x[i] ** 2 * ti.random(ti.f64)


@ti.kernel
def scale_by(x: Array, factor: ti.template(), y: Array):
    for i in x:
        y[i] = factor[i] * x[i] ** 2
