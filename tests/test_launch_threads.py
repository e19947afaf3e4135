"""Launches from several Python threads, and what other threads may do meanwhile."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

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
