import numpy as np
from scipy.linalg.lapack import sgetrf

from benchmarks.inputs import dominant_matrix
from benchmarks.workload import Workload


def build() -> Workload:
    given = np.asfortranarray(dominant_matrix(400))
    return Workload(lambda: sgetrf(given), lambda: sgetrf(given)[0])
