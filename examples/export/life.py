"""Conway's game of life, for main.c and go/main.go. In this folder:

taichi-go export life.py
cc main.c -Ilife life/liblife.a -lm -ldl -pthread && ./a.out
go run ./go
"""

import taichi_go as ti

ROWS, COLUMNS = 8, 16
cells = ti.field(ti.u8, (ROWS, COLUMNS))
_neighbours = ti.field(ti.u8, (ROWS, COLUMNS))


@ti.kernel
def place(pattern: ti.types.NDArray[ti.u8, 2], top: ti.i32, left: ti.i32) -> None:
    """Copies a pattern onto the board."""
    if top < 0 or left < 0 or top + pattern.shape[0] > ROWS or left + pattern.shape[1] > COLUMNS:
        raise ValueError(f"the pattern does not fit at row {top}, column {left}")
    for y, x in pattern:
        cells[top + y, left + x] = pattern[y, x]


@ti.kernel
def step() -> ti.i32:
    """Makes the next generation, and returns how many cells are alive."""
    for y, x in cells:
        around = 0
        for dy, dx in ti.static(ti.ndrange((-1, 2), (-1, 2))):
            around += cells[(y + dy) % ROWS, (x + dx) % COLUMNS]
        _neighbours[y, x] = ti.u8(around - cells[y, x])
    alive = 0
    for y, x in cells:
        cells[y, x] = ti.u8((_neighbours[y, x] | cells[y, x]) == 3)
        alive += cells[y, x]
    return alive
