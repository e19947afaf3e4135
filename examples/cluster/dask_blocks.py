"""Maps a kernel over the blocks of a Dask array, on a cluster of local processes.

The kernel is pickled with the task, and each worker compiles it once. Give `Client` the address of a scheduler to use
other machines. Needs `dask[array,distributed]`.
"""

import dask.array as da
import numpy as np
from dask.distributed import Client, LocalCluster

import taichi_go as ti


@ti.kernel
def count_collatz_steps(starts: ti.types.NDArray[ti.i64, 1], steps: ti.types.NDArray[ti.i32, 1]) -> None:
    for i in starts:
        n, count = starts[i], 0
        while n > 1:
            n = 3 * n + 1 if n & 1 else n >> 1
            count += 1
        steps[i] = count


def collatz_steps(starts: np.ndarray) -> np.ndarray:
    steps = np.empty(starts.shape, np.int32)
    count_collatz_steps(starts, steps)
    return steps


def main() -> None:
    end = 200_000
    starts = da.arange(1, end, chunks=25_000, dtype=np.int64)  # pyright: ignore[reportArgumentType]
    # One task at a time for each worker, since a kernel uses the worker's cores by itself.
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster):
        steps = starts.map_blocks(collatz_steps, meta=np.empty(0, np.int32)).compute()
    print(f"Below {end}, {steps.argmax() + 1} takes the most steps: {steps.max()}.")
    if not np.array_equal(steps, collatz_steps(np.arange(1, end, dtype=np.int64))):
        raise SystemExit("The result differs from that of one process.")
    print("The result equals that of one process.")


if __name__ == "__main__":
    main()
