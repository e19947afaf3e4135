from benchmarks.numba_versions import serial
from benchmarks.workload import Workload


@serial
def blend(count: int, weight: float, base: float) -> float:
    return count * weight + base


def build(calls: int) -> Workload:
    def step() -> float:
        for count in range(calls):
            last = blend(count, 0.5, 2.0)
        return last

    return Workload(step, step)
