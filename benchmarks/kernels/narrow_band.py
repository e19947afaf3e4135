"""Smoothing of a level set that is stored only in a band around a circle, in a 16384x16384 sparse grid."""

import math

import taichi as ti

from benchmarks.workload import Workload

CELLS, RADIUS, HALF_WIDTH = 16384, 700, 24


def build(scale: int) -> Workload:
    radius = RADIUS * scale
    spokes = 10 * radius
    front, back = ti.field(ti.f32), ti.field(ti.f32)
    ti.root.pointer(ti.ij, CELLS // 256).pointer(ti.ij, 16).dense(ti.ij, 16).place(front, back)
    probes = ti.field(ti.f32, shape=(1000, 9))

    @ti.func
    def cell_at(turns, distance):
        angle = 2 * math.pi * turns
        return int(CELLS // 2 + distance * ti.Vector([ti.cos(angle), ti.sin(angle)]))

    @ti.kernel
    def reset():
        for spoke, depth in ti.ndrange(spokes, (-HALF_WIDTH, HALF_WIDTH)):
            front[cell_at(spoke / spokes, radius + depth)] = 0
        for i, j in front:
            front[i, j] = ti.Vector([i - CELLS / 2, j - CELLS / 2]).norm() - radius + (i * 7 + j * 13) % 5

    @ti.kernel
    def smooth(old: ti.template(), new: ti.template()):
        for i, j in old:
            new[i, j] = 0.5 * old[i, j] + 0.125 * (old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1])

    @ti.kernel
    def probe():
        for spoke, depth in probes:
            probes[spoke, depth] = front[cell_at((spoke + 0.3) / 1000, radius + 5 * (depth - 4))]

    def step() -> None:
        smooth(front, back)
        smooth(back, front)

    def result() -> object:
        probe()
        return probes.to_numpy()

    return Workload(step, result, reset)
