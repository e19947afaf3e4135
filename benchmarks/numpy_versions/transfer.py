from benchmarks.inputs import uniform
from benchmarks.workload import Workload


def build(shape: tuple[int, ...], outward: bool) -> Workload:
    array = uniform(shape)
    return Workload(array.copy, array.copy)
