"""Sparse trees under what ThreadSanitizer cannot judge: races on purpose, and fork."""

import os
import threading

import numpy as np
import pytest
from systems import needs_fork

import taichi_go as ti


@ti.kernel
def total(x: ti.template()) -> ti.i64:
    result = ti.i64(0)
    for cell in ti.grouped(x):
        result += x[cell]
    return result


def test_python_threads_that_fight_over_a_tree_leave_it_sound(fresh):
    x = ti.field(ti.i32)
    top = ti.root.pointer(ti.i, 32)
    top.pointer(ti.i, 32).dense(ti.i, 16).place(x)

    @ti.kernel
    def add():
        for n in range(1 << 14):
            x[n * 61 % (1 << 14)] += 1

    def repeat(action):
        for _ in range(150):
            action()

    add(), total(x)
    threads = [threading.Thread(target=repeat, args=(f,)) for f in (add, add, top.deactivate_all, lambda: total(x))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    top.deactivate_all()
    add()
    assert (x.to_numpy() == 1).all()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@needs_fork
def test_a_forked_child_has_a_tree_of_its_own(fresh):
    x = ti.field(ti.i32)
    blocks = ti.root.pointer(ti.i, 1024)
    blocks.dense(ti.i, 16).place(x)

    @ti.kernel
    def add(begin: ti.i32):
        for i in range(begin, begin + 4096):
            x[i] += 1

    add(0)
    if (child := os.fork()) == 0:
        status = 1
        try:
            add(2048)
            status = int(total(x) != 8192)
            blocks.deactivate_all()
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
    np.testing.assert_array_equal(x.to_numpy(), np.arange(1 << 14) < 4096)
