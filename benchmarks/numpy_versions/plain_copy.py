"""A copy that reads and writes a given number of bytes in all, shared among threads."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.workload import Workload


def build(traffic: int, threads: int) -> Workload:
    source = np.ones((threads, traffic // 2 // threads), np.uint8)
    target = np.zeros_like(source)
    pool = ThreadPoolExecutor(threads)
    return Workload(lambda: list(pool.map(np.copyto, target, source)), lambda: np.array_equal(source, target))
