from benchmarks.inputs import uniform
from benchmarks.workload import Workload

COUNT = 256


def build(order: int) -> Workload:
    left, right = uniform((COUNT, order, order), seed=1), uniform((COUNT, order, order), seed=2)
    return Workload(lambda: left @ right, lambda: left @ right)
