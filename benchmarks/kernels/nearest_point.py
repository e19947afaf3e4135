"""Finds the nearest point in a k-d tree. Each query has a stack of its own, and no two neighbours go the same way."""

import taichi as ti

from benchmarks.inputs import kd_tree, uniform
from benchmarks.workload import Workload

DEPTH, QUERIES = 12, 30_000
tree, query = ti.Vector.field(2, ti.f32, 2**DEPTH), ti.Vector.field(2, ti.f32, QUERIES)
distance = ti.field(ti.f32, QUERIES)


@ti.kernel
def search():
    for q in query:
        nodes, gaps = ti.Vector.zero(ti.i32, DEPTH), ti.Vector.zero(ti.f32, DEPTH)
        nodes[0], top, best = 2, 1, 9.0  # twice a node, plus the axis by which it splits
        while top > 0:
            top -= 1
            node, axis, gap = nodes[top] >> 1, nodes[top] & 1, gaps[top]
            while node < 2**DEPTH and gap < best:
                offset = query[q] - tree[node]
                best = min(best, offset.norm_sqr())
                across = ti.select(axis, offset.y, offset.x)
                node, axis = 2 * node + int(across > 0), 1 - axis
                nodes[top], gaps[top] = 2 * (node ^ 1) + axis, across * across
                top += 1
        distance[q] = ti.sqrt(best)


def build() -> Workload:
    tree.from_numpy(kd_tree(DEPTH))
    query.from_numpy(uniform((QUERIES, 2), seed=1))
    return Workload(search, distance.to_numpy)
