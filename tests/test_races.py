"""check_races=True, and the warning that a proved recurrence gets with no option."""

import itertools
import re
import warnings

import numpy as np
import pytest
from lines import line_of

import taichi_go as ti


@pytest.fixture
def checked(runtime):
    runtime(check_races=True)


def test_both_lines_both_iterations_and_the_cell(checked):
    owner = ti.field(ti.i32, shape=5000)

    @ti.kernel
    def claim(wanted: ti.types.ndarray(), seen: ti.types.ndarray()):
        for i in wanted:
            seen[i] = owner[wanted[i]]
            owner[wanted[i]] = i

    wanted = np.random.default_rng(0).permutation(5000).astype(np.int32)
    claim(wanted, np.zeros_like(wanted))
    assert (owner.to_numpy()[wanted] == np.arange(5000)).all()
    wanted[4000] = wanted[17]
    with pytest.raises(ti.TaichiRuntimeError) as caught:
        claim(wanted, np.zeros_like(wanted))
    write, read = line_of(claim, "] = i"), line_of(claim, "seen[i] =")
    assert (
        f"race for owner[{wanted[17]}]: i = 17 writes it at test_races.py:{write}, "
        f"and i = 4000 reads it at test_races.py:{read}."
    ) in str(caught.value)


def test_a_shared_variable_a_sparse_cell_and_arrays_that_overlap(checked):
    marks = ti.Vector.field(2, ti.i32)
    ti.root.pointer(ti.ij, 4096).dense(ti.ij, 16).place(marks)

    @ti.kernel
    def last() -> int:
        found = 0
        for I in ti.grouped(marks):
            if marks[I].x:
                found = I.y
        return found

    @ti.kernel
    def mark(period: int):
        for k in range(2, 20, 2):
            marks[60_000, 5][k // period] = 1

    @ti.kernel
    def copy(target: ti.types.ndarray(), source: ti.types.ndarray()):
        for i in target:
            target[i] = source[i]

    with pytest.raises(ti.TaichiRuntimeError, match=r"marks\[60000, 5\]: k = 2 writes.* k = 4 writes"):
        mark(10)
    assert last() == 5
    marks[3, 9].x = 1
    with pytest.raises(ti.TaichiRuntimeError, match=r"race for found: I = \[\d+, \d\] writes"):
        last()
    values = np.arange(3000, dtype=np.int32)
    copy(values, values)
    with pytest.raises(ti.TaichiRuntimeError, match=r"target\[1\]: i = 0 reads"):
        copy(values[:-1], values[1:])


def test_random_accesses_race_exactly_when_enumeration_says_so(checked):
    cells = ti.field(ti.i32, shape=40, offset=-5)
    read, write, update = range(3)

    @ti.kernel
    def touch(plan: ti.types.ndarray(), seen: ti.types.ndarray()):
        for i in seen:
            for k in range(plan.shape[1]):
                at = plan[i, k, 1]
                if plan[i, k, 0] == read:
                    seen[i] += cells[at]
                elif plan[i, k, 0] == write:
                    cells[at] = i
                else:
                    cells[at] += 1

    random, outcomes = np.random.default_rng(1), []
    for _ in range(200):
        plan = np.stack([random.integers(0, 3, (3, 4)), random.integers(-5, 35, (3, 4))], axis=-1).astype(np.int32)
        pairs = (pair for rows in itertools.combinations(plan, 2) for pair in itertools.product(*rows))
        raced = {a[1] for a, b in pairs if a[1] == b[1] and write in (a[0], b[0])}
        try:
            touch(plan, np.zeros(3, np.int32))
            assert not raced
        except ti.TaichiRuntimeError as error:
            assert int(re.findall(r"race for cells\[(-?\d+)\]", str(error))[0]) in raced
        outcomes.append(bool(raced))
    assert 40 < sum(outcomes) < 160


def test_each_loop_is_judged_alone_and_a_proved_one_keeps_its_threads(checked):
    x = ti.field(ti.i32, shape=2000)

    @ti.kernel
    def twice(order: ti.types.ndarray()):
        for i in order:
            x[order[i]] = i
        for i in order:
            x[order[1999 - i]] *= 2
        for i in x:
            x[i] -= 1

    order = np.arange(2000, dtype=np.int32)
    twice(order)
    assert (x.to_numpy() == 2 * order - 1).all()
    assert twice.compile(order).explain().count("all threads") == 1


def test_what_cannot_be_checked_says_so(checked):
    x, lock = ti.field(ti.i32, shape=8), ti.field(ti.i32, shape=())

    @ti.real_func
    def descend(n: int):
        x[n] = n
        if n > 0:
            descend(n - 1)

    @ti.kernel
    def unseen():
        for i in range(8):
            descend(i)
        for i in range(8):
            if ti.atomic_cas(lock[None], 0, 1) == 0:
                x[0] = i

    with pytest.warns(RuntimeWarning) as caught:
        unseen()
    assert [warning.lineno for warning in caught] == [line_of(descend, "x[n]"), line_of(unseen, "atomic_cas") - 1]


def test_proved_recurrences_warn_once_at_their_line_and_the_rest_stay_silent(fresh):
    x, grid = ti.field(ti.i32, shape=1000), ti.field(ti.i32, shape=(90, 90))

    @ti.kernel
    def loops(a: ti.types.ndarray(), k: int, instance: ti.template()):
        for i in range(1, 1000):
            x[i] += x[i - 1]  # proved
        for i in a:
            if i + 100 >= a.shape[0]:
                continue
            a[i] = a[i + 100]  # proved
        for i, j in ti.ndrange((1, 89), (1, 89)):
            grid[i, j] = grid[i - 1, j - 1]  # proved
        for i, j in grid:
            grid[i, j] = grid[j, i]  # proved
        for i in range(1, 90):
            for j in range(k):
                grid[i, j] += grid[i - 1, j]  # proved
        ti.loop_config(serialize=True)
        for i in range(1, 1000):
            x[i] += x[i - 1]
        for i in range(k):
            a[i] = a[i + k]
        for i in range(1, 1000):
            if a[i] > 0:
                x[i] = x[i - 1]
        for i in range(1, 1000):
            if i % k < instance:
                x[i] = x[i - 1]
        for i, j in ti.ndrange((1, 89), (1, 89)):
            if (i + j) % 2 == 0:
                grid[i, j] = grid[i - 1, j] + grid[i, j + 1]
        for i, j in grid:
            if i < j:
                grid[i, j] = grid[j, i]
        for i in range(500):
            x[i] = x[i + 500] + x[a[i]]

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        for instance in (1, 2000):
            loops(np.zeros(1000, np.int32), 2, instance)
    assert [warning.lineno for warning in caught] == line_of(loops, "# proved", every=True)
    assert "element of x " in str(caught[0].message) and "serialize=True" in str(caught[0].message)
