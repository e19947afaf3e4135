import numpy as np

from benchmarks.inputs import uniform
from benchmarks.workload import Workload


def build() -> Workload:
    left, right, product = (
        uniform((333, 301), -1, 1, 0),
        uniform((301, 350), -1, 1, 1),
        np.zeros((333, 350), np.float32),
    )
    return Workload(lambda: np.matmul(left, right, out=product), lambda: product)
