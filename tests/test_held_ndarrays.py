"""Ndarrays that a data-oriented object holds."""

import gc
import weakref

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("fresh")


@ti.data_oriented
class Wave:
    def __init__(self, needs_grad=False):
        self.now, self.next = (ti.ndarray(ti.f32, 4, needs_grad) for _ in range(2))
        self.history = {"sums": [ti.ndarray(ti.f32, ())]}

    @ti.kernel
    def step(self, gain: float):
        for i in self.now:
            self.next[i] = gain * self.now[i] ** 2
        self.history["sums"][0][None] = self.now.sum()

    @ti.kernel
    def last(self) -> float:
        return self.now[ti.static(self.now.shape[0] - 1)]


def test_kernel_method_uses_an_ndarray_of_its_object():
    @ti.data_oriented
    class Table:
        def __init__(self, rows, columns):
            self.cells = ti.ndarray(ti.i32, (rows, columns))

        @ti.kernel
        def multiply(self):
            for r, c in self.cells:
                self.cells[r, c] = (r + 1) * (c + 1)

    small, large = Table(2, 3), Table(5, 4)
    small.multiply()
    large.multiply()
    assert small.cells.to_numpy().tolist() == [[1, 2, 3], [2, 4, 6]]
    assert np.array_equal(large.cells.to_numpy(), np.outer(range(1, 6), range(1, 5)))


def test_each_launch_takes_the_ndarrays_that_the_object_then_holds():
    wave = Wave()
    wave.now.fill(1)
    for _ in range(3):
        wave.step(2)
        wave.now, wave.next = wave.next, wave.now
    assert wave.last() == 128 and len(Wave.step._instances) == 1
    wave.history = {"sums": [ti.ndarray(ti.f32, ())]}
    wave.now, wave.next = ti.ndarray(ti.i32, 6), ti.ndarray(ti.f32, 6)
    wave.now.from_numpy(np.arange(6))
    wave.step(2)
    assert (wave.next[5], wave.history["sums"][0][None], wave.last()) == (50, 15, 5)
    wave.now = ti.ndarray(ti.i32, 7)
    wave.now[6] = 3
    assert wave.last() == 3
    del wave.now
    with pytest.raises(ti.TaichiCompilationError, match="no attribute 'now'"):
        wave.last()


def test_two_attributes_that_start_as_one_ndarray_can_part():
    wave = Wave()
    wave.next = wave.now
    wave.now.fill(2)
    wave.step(1)
    wave.next = ti.ndarray(ti.f32, 4)
    wave.step(1)
    assert (wave.now[0], wave.next[0]) == (4, 16)


def test_a_launch_context_starts_with_them():
    wave = Wave()
    wave.now.fill(3)
    compiled = wave.step.compile(1.0)
    context = compiled.make_launch_context()
    context.set_arg_float(0, 2.0)
    compiled(context)
    assert wave.next[3] == 18


def test_a_tape_replays_each_launch_on_its_own_ndarrays():
    wave, loss = Wave(needs_grad=True), ti.field(ti.f32, (), needs_grad=True)

    @ti.kernel
    def measure():
        for i in wave.now:
            loss[None] += wave.now[i]

    start = wave.now
    start.fill(2)
    with ti.ad.Tape(loss):
        for _ in range(2):
            wave.step(1)
            wave.now, wave.next = wave.next, ti.ndarray(ti.f32, 4, needs_grad=True)
        measure()
    assert loss[None] == 64 and start.grad[0] == 32


def test_a_kernel_keeps_neither_the_object_nor_its_ndarrays():
    wave = Wave()
    wave.step(1)
    references = weakref.ref(wave), weakref.ref(wave.now)
    del wave
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_an_ndarray_that_no_object_holds_must_be_an_argument():
    loose = ti.ndarray(ti.f32, 4)

    @ti.kernel
    def length() -> int:
        return loose.shape[0]

    @ti.kernel
    def first() -> float:
        return loose[0]

    assert length() == 4
    with pytest.raises(ti.TaichiTypeError, match="Pass this one as an argument"):
        first()
