"""The workloads as a Numba user would write them: parallel, fastmath, and float32 throughout."""

import numba
import numpy as np

f32 = np.float32
parallel = numba.njit(parallel=True, fastmath=True, error_model="numpy")
serial = numba.njit(fastmath=True, error_model="numpy")
