"""Spreads heat over a plate whose rows are split among MPI ranks: mpiexec -n 4 python mpi_heat.py

MPI sends and receives the halo rows in the fields' own memory. Needs `mpi4py`.
"""

from typing import Any

import numpy as np
from mpi4py import MPI

import taichi_go as ti

ROWS, COLUMNS, STEPS = 250, 192, 200


@ti.kernel
def light_spot(heat: ti.Template, first_row: int) -> None:
    for i, j in ti.ndrange((1, heat.shape[0] - 1), (1, COLUMNS - 1)):
        offset = ti.Vector([first_row + i - 1 - 0.4 * ROWS, j - 0.5 * COLUMNS])
        heat[i, j] = ti.exp(-offset.norm_sqr() / 900)


@ti.kernel
def diffuse(old: ti.Template, new: ti.Template) -> None:
    for i, j in ti.ndrange((1, old.shape[0] - 1), (1, COLUMNS - 1)):
        new[i, j] = old[i, j] + 0.2 * (old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1] - 4 * old[i, j])


def exchange_halos(world: MPI.Intracomm, heat: Any) -> None:
    """Fill the first and the last row from the neighbours. At the plate's edges they stay cold."""
    rows = heat.to_numpy(copy=False)
    above = world.rank - 1 if world.rank > 0 else MPI.PROC_NULL
    below = world.rank + 1 if world.rank < world.size - 1 else MPI.PROC_NULL
    world.Sendrecv(rows[1], above, recvbuf=rows[-1], source=below)
    world.Sendrecv(rows[-2], below, recvbuf=rows[0], source=above)


def simulate(world: MPI.Intracomm) -> np.ndarray | None:
    """Return the whole plate on rank 0."""
    first, end = (ROWS * rank // world.size for rank in (world.rank, world.rank + 1))
    old, new = (ti.field(ti.f32, (end - first + 2, COLUMNS)) for _ in range(2))
    light_spot(old, first)
    for _ in range(STEPS):
        exchange_halos(world, old)
        diffuse(old, new)
        old, new = new, old
    strips = world.gather(old.to_numpy()[1:-1])
    return np.concatenate(strips) if strips else None


def main() -> None:
    # One thread for each rank suits one rank for each core. Without fast_math, no result depends on the split.
    ti.init(cpu_max_num_threads=1, fast_math=False)
    plate = simulate(MPI.COMM_WORLD)
    if plate is not None:
        print(f"After {STEPS} steps on {MPI.COMM_WORLD.size} ranks, the hottest cell is at {plate.max():.4f}.")
        alone = simulate(MPI.COMM_SELF)
        if alone is None or not np.array_equal(plate, alone):
            raise SystemExit("The result differs from that of one process.")
        print("The result equals that of one process.")


if __name__ == "__main__":
    main()
