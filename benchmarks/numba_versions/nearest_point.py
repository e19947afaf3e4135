import numpy as np
from numba import prange

from benchmarks.inputs import kd_tree, uniform
from benchmarks.numba_versions import f32, parallel
from benchmarks.workload import Workload

DEPTH, QUERIES, BATCH = 12, 30_000, 100


@parallel
def search(tree: np.ndarray, query: np.ndarray, distance: np.ndarray) -> None:
    for batch in prange(QUERIES // BATCH):  # so that a stack is not allocated for each query
        nodes, gaps = np.zeros(DEPTH, np.int32), np.zeros(DEPTH, f32)
        for q in range(batch * BATCH, (batch + 1) * BATCH):
            nodes[0], gaps[0], top, best = 2, 0, 1, f32(9)
            while top > 0:
                top -= 1
                node, axis, gap = nodes[top] >> 1, nodes[top] & 1, gaps[top]
                while node < 2**DEPTH and gap < best:
                    dx, dy = query[q, 0] - tree[node, 0], query[q, 1] - tree[node, 1]
                    best = min(best, dx * dx + dy * dy)
                    across = dy if axis else dx
                    node, axis = 2 * node + int(across > 0), 1 - axis
                    nodes[top], gaps[top] = 2 * (node ^ 1) + axis, across * across
                    top += 1
            distance[q] = np.sqrt(best)


def build() -> Workload:
    tree, query, distance = kd_tree(DEPTH), uniform((QUERIES, 2), seed=1), np.zeros(QUERIES, f32)
    return Workload(lambda: search(tree, query, distance), lambda: distance)
