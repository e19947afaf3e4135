"""Faults that the random kernels of tests/fuzz found, each cut down to its cause."""

import os
import subprocess
import sys
import threading

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("runtime")


@pytest.mark.parametrize("shape", [(1, 1), (5, 18), (6, 33)])
def test_one_colour_of_a_grid_whose_size_is_known_only_at_run_time(shape):
    @ti.kernel
    def paint(grid: ti.types.ndarray(), colour: ti.i32):
        for i, j in grid:
            if (i + j) % 2 == colour:
                grid[i, j] = 1

    for colour in (0, 1, 2):
        grid = np.zeros(shape, np.int32)
        paint(grid, colour)
        np.testing.assert_array_equal(grid, np.indices(shape).sum(axis=0) % 2 == colour)


@pytest.mark.parametrize("entry", range(4))
def test_an_entry_that_is_stored_and_then_updated_with_its_vector(entry):
    x = ti.Vector.field(4, ti.f32, shape=19)

    @ti.kernel
    def store_and_shift():
        for i in x:
            x[i][entry] = i
            x[i] -= 1

    store_and_shift()
    np.testing.assert_array_equal(x.to_numpy(), np.outer(np.arange(19), np.eye(4)[entry]) - 1)


def test_a_serial_loop_keeps_its_order_when_an_index_spills_into_the_next_row():
    @ti.kernel
    def carry(grid: ti.types.ndarray()):
        ti.loop_config(serialize=True)
        for j in range(40):
            grid[1, j] = grid[0, j + 39] + 1

    grid = np.zeros((2, 40), np.int32)
    carry(grid)
    assert grid[1].tolist() == list(range(1, 41))


def test_each_step_of_a_half_precision_remainder_is_rounded():
    @ti.kernel
    def divide(a: ti.types.ndarray(), b: ti.types.ndarray(), out: ti.types.ndarray()):
        for i in a:
            out[0, i], out[1, i] = a[i] // b[i], a[i] % b[i]

    random = np.random.default_rng(0)
    a, b = random.uniform(-900, 900, 500).astype(np.float16), random.uniform(0.5, 9, 500).astype(np.float16)
    out = np.zeros((2, 500), np.float16)
    divide(a, b, out)
    np.testing.assert_array_equal(out, [np.floor(a / b), a - b * np.floor(a / b)])


def test_a_sum_inside_a_loop_with_a_short_last_axis_is_whole():
    @ti.kernel
    def add_up(rows: ti.types.ndarray(), sums: ti.types.ndarray()):
        for i, k in sums:
            total = k
            for j in range(rows.shape[1]):
                total += rows[i, j]
            sums[i, k] = total

    rows, sums = np.arange(64 * 30, dtype=np.int32).reshape(64, 30) % 7, np.zeros((64, 2), np.int32)
    add_up(rows, sums)
    assert sums.tolist() == [[row.sum() + k for k in range(2)] for row in rows]


def test_an_index_that_overflows_back_into_range_loses_no_update():
    @ti.kernel
    def count(cells: ti.types.ndarray()):
        for i in cells:
            cells[i * 2**30] += 1

    cells = np.zeros(24, np.int32)
    with pytest.warns(RuntimeWarning):
        count(cells)
    assert cells.tolist() == [6] + [0] * 23


SUMS_BESIDE_OTHER_WRITES = """
import numpy as np
import taichi_go as ti

ti.init(cpu_max_num_threads=4)
x = ti.field(ti.i32, 64)

@ti.kernel
def scattered():
    for i in x:
        x[i % 2] += 1
        x[1] += 2

@ti.kernel
def own():
    for i in x:
        x[i] += 1
        x[1] += 2

@ti.kernel
def masked():
    for i in x:
        if i < 63:
            x[i] = i
        x[63] += 2

@ti.kernel
def masked_and_scattered():
    for i in x:
        if i < 62:
            x[i] = i
        x[62 + i % 2] += 2

@ti.kernel
def local():
    v = ti.Vector([0] * 8)
    for i in range(8):
        v[i] += 1
        v[1] += 2
    x[0] = v[1]

cells = np.asarray(x)
for kernel, expected in [
    (scattered, [32, 160] + [0] * 62),
    (own, [1, 129] + [1] * 62),
    (masked, [*range(63), 128]),
    (masked_and_scattered, [*range(62), 64, 64]),
    (local, [17] + [0] * 63),
]:
    for _ in range(10_000):
        cells[:] = 0
        kernel()
        assert cells.tolist() == expected, kernel.__name__
"""


def test_a_sum_into_a_fixed_cell_survives_other_writes_to_its_field(tmp_path):
    (tmp_path / "program.py").write_text(SUMS_BESIDE_OTHER_WRITES)
    subprocess.run([sys.executable, tmp_path / "program.py"], env=os.environ | {"TI_EAGER_THREADS": "1"}, check=True)


@pytest.mark.parametrize("kind", [np.uint8, np.int32, np.float64])
def test_a_conditional_store_leaves_the_other_cells_to_other_threads(fresh, kind):
    @ti.kernel
    def paint(cells: ti.types.ndarray(), chosen: ti.types.ndarray()):
        for i in cells:
            if chosen[i]:
                cells[i] = 7

    cells = np.zeros(1 << 18, kind)
    even = (np.arange(cells.size) % 2 == 0).astype(np.int32)
    paint(cells, even)
    launcher = threading.Thread(target=lambda: [paint(cells, even) for _ in range(200)])
    launcher.start()
    rounds = 0
    while launcher.is_alive():
        cells[1::2] += 1
        rounds += 1
    assert set(cells[1::2]) == {np.int64(rounds).astype(kind)} and set(cells[::2]) == {7}


@pytest.mark.parametrize("blocked", [False, True])
def test_a_loop_visits_the_bitmasked_cells_that_it_marks_ahead_of_itself(runtime, blocked):
    lit = ti.field(ti.i32)
    (ti.root.pointer(ti.i, 1) if blocked else ti.root).bitmasked(ti.i, 64).place(lit)

    @ti.kernel
    def spread():
        for i in lit:
            if i < 63:
                lit[i + 1] = 1

    lit[0] = 1
    spread()
    assert lit.to_numpy().sum() == 64


def test_a_sparse_loop_and_a_loop_with_a_short_last_axis_share_a_kernel(runtime):
    density, colours = ti.field(ti.f32), ti.field(ti.f32, shape=(100, 3))
    ti.root.pointer(ti.i, 8).dense(ti.i, 8).place(density)

    @ti.kernel
    def step(n: ti.i32):
        for i in density:
            density[i] += 1
        for i, channel in ti.ndrange(n, 3):
            colours[i, channel] = channel

    density[3] = 1
    step(100)
    assert density.to_numpy().sum() == 9
    assert (colours.to_numpy() == [0, 1, 2]).all()


@pytest.mark.parametrize("spelling", ["+=", "= +", "inner loop", "parallel"])
def test_a_kernel_that_fails_keeps_its_sum_so_far(runtime, spelling):
    total = ti.field(ti.i32, shape=1)

    @ti.kernel
    def add_shares(divisors: ti.types.ndarray()):
        if ti.static(spelling == "inner loop"):
            for row in total:
                for i in range(divisors.shape[0]):
                    total[row] += 6 // divisors[i]
        else:
            ti.loop_config(serialize=spelling != "parallel", vectorize=False)
            for i in range(divisors.shape[0]):
                if ti.static(spelling == "= +"):
                    total[0] = total[0] + 6 // divisors[i]
                else:
                    total[0] += 6 // divisors[i]

    with pytest.raises(ZeroDivisionError):
        add_shares(np.array([1, 2, 3, 0, 6], np.int32))
    assert total[0] == 6 + 3 + 2


@pytest.mark.filterwarnings("ignore:this reads an element")
def test_a_print_that_needs_no_order_does_not_overtake_one_that_does(fresh, capsys):
    @ti.kernel
    def report(cells: ti.types.ndarray(ti.i32, 1), new: ti.types.ndarray(ti.i32, 1)):
        for i in range(100):
            print(cells[i])
            cells[1] = new[i] * 2 + 7
            print(-i)

    fresh(simd_width=8)
    report(np.full(100, 5, np.int32), np.zeros(100, np.int32))
    assert capsys.readouterr().out.split()[:6] == ["5", "0", "7", "-1", "5", "-2"]


@pytest.mark.parametrize("memory_safe", [False, True])
@pytest.mark.parametrize("array_first", [False, True])
def test_an_array_and_a_field_are_turned_in_one_loop(array_first, memory_safe, fresh):
    fresh(memory_safe=memory_safe, simd_width=16)
    values = np.arange(33 * 17, dtype=np.float32).reshape(33, 17)
    field = ti.field(ti.f32, shape=values.shape)
    field.from_numpy(3 * values)

    @ti.kernel
    def subtract_turned(array: ti.types.ndarray(), out: ti.types.ndarray()):
        for i in range(out.shape[0]):
            for j in range(array.shape[0]):
                if ti.static(array_first):
                    out[i, j] = -array[j, i] + field[j, i]
                else:
                    out[i, j] = field[j, i] - array[j, i]

    out = np.zeros((17, 33), np.float32)
    subtract_turned(values, out)
    np.testing.assert_array_equal(out, 2 * values.T)
