"""Keeps the loading of a compiler out of a measurement of compile time."""

import taichi as ti


@ti.kernel
def load_compiler() -> ti.i32:
    total = 0
    for i in range(100):
        total += i
    return total
