"""Turns rotors in the order of a list, so that every access goes through an index from memory."""

import taichi as ti

from benchmarks.inputs import local_shuffle, uniform
from benchmarks.workload import Workload

ROTORS = 200_000
order, rotor = ti.field(ti.i32, ROTORS), ti.Vector.field(2, ti.f32, ROTORS)


@ti.kernel
def turn():
    for k in order:
        at = order[k]
        rotor[at].y += 0.01 * (ti.sin(rotor[at].x) - ti.tanh(rotor[at].y))
        rotor[at].x += 0.01 * rotor[at].y


def build() -> Workload:
    order.from_numpy(local_shuffle(ROTORS))
    return Workload(turn, rotor.to_numpy, lambda: rotor.from_numpy(uniform((ROTORS, 2), -3, 3)))
