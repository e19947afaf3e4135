"""Launches from several Python threads, and what other threads may do meanwhile."""

import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from systems import signal_in

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("fresh")


def test_threads_compile_and_launch_at_once():
    @ti.kernel
    def add(values: ti.types.ndarray(), amount: ti.template()) -> ti.i64:
        total = ti.i64(0)
        for i in values:
            values[i] += amount
            total += values[i]
        return total

    def work(k):
        values = np.zeros(50_000 if k % 2 else 10, np.int32)
        return [add(values, k % 3) // len(values) for _ in range(100)]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [[n * (k % 3) for n in range(1, 101)] for k in range(8)]


class Gate:
    """A stdout that holds a kernel in the middle of its launch."""

    def __init__(self):
        self.reached, self.opened = threading.Event(), threading.Event()

    def write(self, text):
        self.reached.set()
        assert self.opened.wait(60)


def test_a_reset_during_a_launch_frees_neither_its_fields_nor_its_code(fresh, monkeypatch):
    cells = ti.field(ti.i32, shape=1 << 20)

    @ti.kernel
    def chatter(cells: ti.template()) -> ti.i32:
        total = 0
        for i in range(100_000):
            print(i)
        for i in cells:
            cells[i] = 1
        for i in cells:
            total += cells[i]
        return total

    @ti.kernel
    def other() -> ti.i32:
        return 7

    gate = Gate()
    with monkeypatch.context() as patch, ThreadPoolExecutor(1) as pool:
        patch.setattr(sys, "stdout", gate)
        running = pool.submit(chatter, cells)
        assert gate.reached.wait(60)
        fresh()
        assert other() == 7  # A build frees whatever code has been retired.
        gate.opened.set()
        assert running.result() == 1 << 20


def test_a_long_kernel_lets_other_threads_run():
    @ti.kernel
    def spin(steps: ti.i32, state: ti.types.ndarray()):
        state[0] = 1
        x = ti.u32(1)
        for _ in range(1):
            for i in range(steps):
                x = (x >> 1) * 3 + ti.u32(i)
        state[1] = x | 1

    state = np.zeros(2, np.uint32)
    spin.compile(0, state)
    thread = threading.Thread(target=spin, args=(300_000_000, state))
    seen = set()
    thread.start()
    while thread.is_alive():
        seen.add(tuple(state != 0))
        thread.join(0.001)
    assert (True, False) in seen


def side_by_side(*jobs):
    ready = threading.Barrier(len(jobs))
    with ThreadPoolExecutor(len(jobs)) as pool:
        list(pool.map(lambda job: (ready.wait(60), job()), jobs))


@ti.real_func
def bump(cell: ti.ref(ti.i32)):
    cell += 1


@ti.kernel
def count_scattered(cells: ti.template(), n: ti.i32):
    for i in range(n):
        cells[i * i & 15] += 1


@ti.kernel
def count_in_own_cells(cells: ti.template(), n: ti.i32):
    for i in range(16):
        for j in range(n // 16):
            cells[i] += 1
            if j * j == -7:
                break


@ti.kernel
def count_serially(cells: ti.template(), n: ti.i32):
    ti.loop_config(serialize=True)
    for i in range(n):
        ti.atomic_sub(cells[i & 15], -1)


@ti.kernel
def count_by_reference(cells: ti.template(), n: ti.i32):
    ti.loop_config(serialize=True)
    for i in range(n):
        bump(cells[i & 15])


@ti.kernel
def count_in_array(cells: ti.types.ndarray(), n: ti.i32):
    for i in range(n):
        cells[i % cells.shape[0]] += 1


@pytest.mark.parametrize("count", [count_scattered, count_in_own_cells, count_serially, count_by_reference])
def test_atomics_add_up_across_threads(count):
    cells = ti.field(ti.i32, shape=16)
    jobs = [(count_scattered, 2_000_000), (count, 2_000_000), (count, 16)]
    count_scattered(cells, 0), count(cells, 0)
    side_by_side(*[lambda job=job: [job[0](cells, job[1]) for _ in range(100)] for job in jobs])
    assert cells.to_numpy().sum() == 100 * 4_000_016


def test_atomics_add_up_through_different_views_of_one_field():
    cells = ti.field(ti.i32, shape=16)
    view = cells.to_numpy(copy=False)
    jobs = [(count_scattered, cells), (count_in_array, view), (count_in_array, view[::-2]), (count_in_array, view[9:])]
    for count, target in jobs:
        count(target, 0)
    side_by_side(*[lambda job=job: [job[0](job[1], 1_000_000) for _ in range(50)] for job in jobs])
    assert view.sum() == 4 * 50 * 1_000_000


def test_gradients_add_up_across_threads():
    x, y = ti.field(ti.f64, shape=16, needs_grad=True), ti.field(ti.f64, shape=100_000, needs_grad=True)

    @ti.kernel
    def spread():
        for i in y:
            y[i] += x[i * i & 15]

    y.grad.fill(1)
    side_by_side(*[lambda: [spread.grad() for _ in range(100)]] * 2)
    assert x.grad.to_numpy().sum() == 200 * 100_000


def test_quantised_fields_that_share_a_word_are_written_from_two_threads():
    low, high = (ti.field(ti.types.quant.int(16)) for _ in range(2))
    word = ti.BitpackedFields(32)
    word.place(low, high)
    ti.root.dense(ti.i, 50_000).place(word)

    @ti.kernel
    def advance(cells: ti.template()):
        for i in cells:
            cells[i] = cells[i] + 1

    side_by_side(*[lambda cells=cells: [advance(cells) for _ in range(300)] for cells in (low, high)])
    assert (low.to_numpy() == 300).all() and (high.to_numpy() == 300).all()


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.float32, np.float64])
def test_a_scattered_sum_leaves_other_cells_alone(dtype, fresh):
    fresh(cpu_max_num_threads=4)

    @ti.kernel
    def tally(cells: ti.types.ndarray(), bins: ti.types.ndarray()):
        for i in bins:
            cells[bins[i]] += 1

    cells = np.zeros(1 << 16, dtype)
    even = 2 * np.random.default_rng(0).integers(0, cells.size // 2, 1 << 19, np.int32)
    tally(cells, even)
    launcher = threading.Thread(target=lambda: [tally(cells, even) for _ in range(299)])
    launcher.start()
    rounds = 0
    while launcher.is_alive():
        cells[1::2] += 1
        rounds += 1
    assert (cells[1::2] == rounds).all()
    assert (cells[::2] == 300 * np.bincount(even // 2, minlength=cells.size // 2)).all()


@pytest.fixture
def alarm():
    """Gives a function that has a handler called in a tenth of a second."""
    before, timers = signal.getsignal(signal.SIGTERM), []

    def set_alarm(handler):
        signal.signal(signal.SIGTERM, lambda *_: handler())
        timers.append(signal_in(0.1, signal.SIGTERM))

    yield set_alarm
    for timer in timers:
        timer.cancel(), timer.join()
    signal.signal(signal.SIGTERM, before)


def interrupt():
    raise InterruptedError


@pytest.mark.parametrize("ending", [ZeroDivisionError, InterruptedError])
def test_a_kernel_that_stops_early_keeps_the_sums_of_every_thread(ending, fresh, alarm):
    fresh(cpu_max_num_threads=4, simd_width=1)

    @ti.kernel
    def tally(sums: ti.types.ndarray(), counts: ti.types.ndarray(), last: ti.i32):
        for i in counts:
            for j in range(1 << 30):
                counts[i] = j + 1 + 0 // (last - j)
                sums[(i + j * j) & 1023] += 1

    sums, counts = np.zeros(1024, np.int64), np.zeros(64, np.int64)
    tally.compile(sums, counts, 0)
    if ending is InterruptedError:
        alarm(interrupt)
    with pytest.raises(ending):
        tally(sums, counts, 5_000_000 if ending is ZeroDivisionError else -1)
    assert sums.sum() == counts.sum() > 0


@ti.kernel
def add_and_chatter(cells: ti.types.ndarray()):
    cells[0] += 1
    ti.loop_config(serialize=True)
    for i in range(20_000):
        print(i)
    cells[0] += 1


@ti.kernel
def first_of(cells: ti.types.ndarray()) -> ti.i32:
    return cells[0]


@ti.kernel
def set_first(cells: ti.types.ndarray(), value: ti.i32):
    cells[0] = value


def test_only_a_launch_that_writes_the_same_memory_waits_and_a_signal_ends_its_wait(monkeypatch, alarm):
    cells, gate = np.zeros(32, np.int32), Gate()
    set_first(cells, 0)
    with monkeypatch.context() as patch, ThreadPoolExecutor(2) as pool:
        patch.setattr(sys, "stdout", gate)
        held = pool.submit(add_and_chatter, cells[:16])
        assert gate.reached.wait(60)
        count_in_array(cells[16:], 16)
        assert first_of(cells) == 1
        alarm(interrupt)
        with pytest.raises(InterruptedError):
            set_first(cells, 50)
        waiting = pool.submit(set_first, cells, 100)
        time.sleep(0.05)
        assert cells[0] == 1
        gate.opened.set()
        held.result(), waiting.result()
    assert cells.tolist() == [100] + [0] * 15 + [1] * 16


class Relay:
    """A stdout that runs a function in the middle of each thread's first launch."""

    def __init__(self, function):
        self.function, self.seen = function, set()

    def write(self, text):
        if threading.get_ident() not in self.seen:
            self.seen.add(threading.get_ident())
            self.function()


def test_a_launch_within_a_launch_passes_one_that_waits_for_the_outer(monkeypatch):
    cells, waiting = np.zeros(2, np.int32), []
    count_in_array(cells, 0)

    def nest():
        waiting.append(pool.submit(count_in_array, cells, 2))
        time.sleep(0.1)
        count_in_array(cells[1:], 10)
        assert cells.tolist() == [1, 10]

    with monkeypatch.context() as patch, ThreadPoolExecutor(1) as pool:
        patch.setattr(sys, "stdout", Relay(nest))
        add_and_chatter(cells)
        waiting[0].result()
    assert cells.tolist() == [3, 11]


def test_launches_that_nest_crosswise_do_not_wait_for_each_other(monkeypatch):
    arrays, both_inside, own = [np.zeros(2, np.int32) for _ in range(2)], threading.Barrier(2), threading.local()

    def nest():
        both_inside.wait(60)
        count_in_array(arrays[1 - own.side][1:], 10)

    def work(side):
        own.side = side
        add_and_chatter(arrays[side])

    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", Relay(nest))
        side_by_side(lambda: work(0), lambda: work(1))
    assert [array.tolist() for array in arrays] == [[2, 10], [2, 10]]


def test_a_signal_handler_may_launch_on_the_memory_of_the_kernel_that_it_interrupts(alarm):
    cells = np.zeros(32, np.int32)

    @ti.kernel
    def count_for_ever(cells: ti.types.ndarray()):
        while True:
            cells[0] += 1

    def handler():
        count_in_array(cells[16:], 16)
        interrupt()

    count_for_ever.compile(cells), count_in_array(cells, 0)
    alarm(handler)
    with pytest.raises(InterruptedError):
        count_for_ever(cells)
    assert (cells[16:] == 1).all()
