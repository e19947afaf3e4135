"""Loops, branches and jumps: what runs, in which order, and on which lanes."""

import re

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("runtime")

SIZES = [0, 1, 7, 8, 9, 31, 33, 1000, 100_003]


def test_only_the_needed_side_of_a_choice_runs():
    calls = ti.field(ti.i32, shape=40)

    @ti.func
    def noted(i, amount):
        calls[i] += amount
        return 1

    @ti.kernel
    def choose() -> int:
        total = 0
        for i in calls:
            total += (i % 2 and noted(i, 1)) + (i % 3 or noted(i, 10)) + (noted(i, 100) if i % 5 == 0 else 0)
        return total

    assert choose() == sum(i % 2 + (i % 3 or 1) + (i % 5 == 0) for i in range(40))
    assert calls.to_numpy().tolist() == [i % 2 + 10 * (i % 3 == 0) + 100 * (i % 5 == 0) for i in range(40)]


def test_a_step_of_zero_is_an_error_and_a_huge_one_does_not_overflow():
    @ti.kernel
    def count(start: int, stop: int, step: int) -> int:
        visits = 0
        for _ in range(start, stop, step):
            visits += 1
        return visits

    assert count(-(2**31), 2**31 - 1, 2**30) == 4
    with pytest.raises(ti.TaichiRuntimeError, match="step"):
        count(0, 5, 0)


def test_a_serialised_loop_may_break_and_return():
    @ti.kernel
    def search(values: ti.types.ndarray(), wanted: int) -> int:
        ti.loop_config(serialize=True)
        for i in values:
            if values[i] == wanted:
                return i
            if values[i] < 0:
                break
        return -1

    values = np.array([4, 9] * 1000 + [-1, 7], np.int32)
    assert [search(values, wanted) for wanted in (9, 7)] == [1, -1]


def test_grouped_loops_cover_any_rank():
    @ti.kernel
    def number(cells: ti.template()):
        for I in ti.grouped(cells):
            cells[I] = I.sum() + 1

    for shape in [(), (5,), (3, 4, 5)]:
        cells = ti.field(ti.i32, shape=shape)
        number(cells)
        np.testing.assert_array_equal(cells.to_numpy(), np.indices(shape).sum(axis=0) + 1)


def test_fill_and_loops_over_fields_work_below_the_top_level():
    cells = ti.Vector.field(2, ti.i32, shape=(3, 11), offset=(-1, 2))

    @ti.kernel
    def refill(flag: int) -> int:
        total = 0
        if flag:
            cells.fill(ti.Vector([1, flag]))
            for i, j in cells:
                total += cells[i, j].y * j
        return total

    assert (refill(0), refill(2)) == (0, 2 * 3 * sum(range(2, 13)))


@pytest.mark.parametrize("n", SIZES)
def test_divergent_loops_match_python_and_touch_nothing_past_the_end(n):
    @ti.kernel
    def collatz(steps: ti.types.ndarray()):
        for i in range(steps.shape[0]):
            if i % 5 == 3:
                continue
            value, count = i % 300 + 1, 0
            while value != 1:
                if count == 40:
                    break
                value = value // 2 if value % 2 == 0 else 3 * value + 1
                count += 1
            steps[i] = count

    def expected(value):
        count = 0
        while value != 1 and count < 40:
            value, count = (value // 2 if value % 2 == 0 else 3 * value + 1), count + 1
        return count

    table = [expected(value + 1) for value in range(300)]
    padded = np.full(n + 64, -1, np.int32)
    collatz(padded[:n])
    assert padded.tolist() == [-1 if i % 5 == 3 else table[i % 300] for i in range(n)] + [-1] * 64


@pytest.mark.parametrize("n", SIZES)
def test_reductions_and_colliding_scatters_are_exact(n):
    bins = ti.field(ti.i32, shape=3)

    @ti.kernel
    def tally(n: ti.i32) -> ti.i64:
        total = ti.i64(0)
        for i in range(n):
            total += i
            bins[i % 3] += 1
        return total

    assert tally(n) == n * (n - 1) // 2
    assert bins.to_numpy().tolist() == [len(range(k, n, 3)) for k in range(3)]


def test_a_short_loop_that_reads_its_own_writes_runs_in_order():
    @ti.kernel
    def running_sum(source: ti.types.ndarray(), target: ti.types.ndarray()):
        for i in range(1, 400):
            target[i] = source[i - 1] + target[i]

    shared, separate = np.ones(400, np.int32), np.ones(400, np.int32)
    running_sum(np.ones(400, np.int32), separate)
    running_sum(shared, shared)
    assert separate.tolist() == [1] + [2] * 399
    assert shared.tolist() == list(range(1, 401))


@pytest.mark.filterwarnings("ignore:this reads an element")
def test_an_atomic_add_that_reads_its_neighbour_runs_in_order():
    sums = ti.field(ti.i32, shape=400)

    @ti.kernel
    def accumulate():
        for i in range(1, 400):
            sums[i] += sums[i - 1]

    sums.fill(1)
    accumulate()
    assert sums.to_numpy().tolist() == list(range(1, 401))


def test_a_branchy_loop_becomes_vector_code():
    ti.init(arch=ti.cpu)
    depth = ti.field(ti.f32, shape=(64, 256))

    @ti.kernel
    def escape():
        for i, j in depth:
            z, count = i * 0.01 + j * 0.001, 0
            while z < 50.0 and count < 30:
                z = z * z + 0.3
                count += 1
            depth[i, j] = count

    compiled = escape.compile()
    assert re.search(r"(fmul|fma).*<\d+ x float>", compiled.llvm_ir)
    assert "lanes" in compiled.explain()


@pytest.mark.parametrize("bounds", [(0, 1000, 7), (1000, -5, -3), (5, 5, 2), (0, 9, -1)])
def test_range_with_a_step(bounds):
    @ti.kernel
    def total(start: ti.i32, stop: ti.i32, step: ti.i32) -> ti.i32:
        result = 0
        for i in range(start, stop, step):
            result += i
        return result

    assert total(*bounds) == sum(range(*bounds))


def test_innermost_loop_sees_field_updated_by_middle_loop():
    level = ti.field(ti.i32, shape=2)
    before = ti.field(ti.i32, shape=(2, 4))
    within = ti.field(ti.i32, shape=(2, 4))

    @ti.kernel
    def climb():
        for tank in range(2):
            for tick in range(4):
                before[tank, tick] = level[tank]
                for _probe in range(2):
                    within[tank, tick] = level[tank]
                level[tank] += 5

    climb()
    assert before.to_numpy().tolist() == [[0, 5, 10, 15]] * 2
    assert within.to_numpy().tolist() == [[0, 5, 10, 15]] * 2


def test_runtime_row_index_sees_store_in_serial_loop():
    table = ti.field(ti.f32, shape=(4, 3))
    seen = ti.field(ti.f32, shape=3)

    @ti.kernel
    def advance():
        ti.loop_config(serialize=True)
        for col in range(3):
            table[3, col] = table[3, col] + 20.0
            for _outer in range(1):
                table[3, col] = table[3, col] - 8.0
                for inner in range(1):
                    row = 1
                    if inner == 0:
                        row = 3
                    seen[col] = table[row, col]

    advance()
    assert seen.to_numpy().tolist() == [12.0] * 3


def test_store_before_continue_is_kept():
    busy = ti.field(ti.i32, shape=3)
    claimed = ti.field(ti.i32, shape=3)

    @ti.kernel
    def claim_idle():
        for w in range(3):
            if busy[w] == 0:
                claimed[w] = 7
                continue
            if busy[w] != 0:
                print("worker is busy")

    claim_idle()
    assert claimed.to_numpy().tolist() == [7, 7, 7]


def test_ndrange_with_two_reversed_axes_is_empty():
    @ti.kernel
    def visits(top: ti.i32, bottom: ti.i32, west: ti.i32, east: ti.i32) -> ti.i32:
        count = 0
        for _once in range(1):
            for _r, _c in ti.ndrange((top, bottom), (west, east)):
                count += 1
        return count

    assert visits(2, 6, 1, 4) == 12
    assert visits(6, 2, 1, 4) == 0
    assert visits(6, 2, 4, 1) == 0


def test_range_with_64_bit_bounds_crosses_the_32_bit_limit():
    @ti.kernel
    def add_up(first: ti.i64, stop: ti.i64) -> ti.i64:
        total = ti.i64(0)
        for n in range(first, stop):
            total += n
        return total

    for first, stop in [(2**31 - 30, 2**31 + 41), (2**40, 2**40 + 1000), (-(2**35), -(2**35) + 9)]:
        assert add_up(first, stop) == sum(range(first, stop))


def test_range_runs_more_than_two_to_the_31_iterations():
    ti.init(arch=ti.cpu)  # One lane would take seconds.

    @ti.kernel
    def count_multiples(stop: ti.i64) -> ti.i32:
        found = 0
        for n in range(stop):
            if n & 0xFFFFF == 0:
                found += 1
        return found

    assert count_multiples(2**31 + 2**20) == 2049


def test_64_bit_loops_step_break_and_nest():
    @ti.kernel
    def walk(first: ti.i64, stop: ti.i64, step: ti.i64) -> ti.i64:
        total = ti.i64(0)
        ti.loop_config(serialize=True)
        for n in range(first, stop, step):
            if n == 7:
                break
            total ^= n
        for n, k in ti.ndrange((first, first + 2), 2):
            total ^= n + k
        return total

    for first, stop, step in [(0, 2**40, 1), (-(2**63), 2**63 - 1, 2**62), (2**40, -5, -(2**38)), (5, 5, 1)]:
        total = first ^ (first + 2)
        for n in range(first, min(stop, 7) if step == 1 else stop, step):
            total ^= n
        assert walk(first, stop, step) == total


def test_a_64_bit_index_keeps_iterations_apart():
    @ti.kernel
    def shift(a: ti.types.ndarray(), first: ti.i64, stop: ti.i64):
        for i in range(first, stop):
            a[i + 1] = 2 * a[i + 1] + 1

    shift(a := np.ones(40, np.int32), 2, 30)
    assert a.tolist() == [1] * 3 + [3] * 28 + [1] * 9
    assert "may read" not in shift.compile(a, 0, 0).explain()
