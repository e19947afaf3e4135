"""Long-running loops try other plans. No test here depends on which plan wins, unless the clock is scripted."""

import gc
import threading
import weakref

import numpy as np
import pytest

import taichi_go as ti
from taichi_go._launch import tuning, variants

COUNT = 6000


@pytest.fixture
def impatient(fresh, monkeypatch, tmp_path):
    monkeypatch.setattr(tuning, "_PATIENCE", 0)
    monkeypatch.setattr(tuning, "_LONG_LAUNCHES", 0)  # or one disturbed launch would put the trials off
    return lambda **options: fresh(offline_cache_file_path=str(tmp_path), **options)


def collatz_kernel():
    @ti.kernel
    def collatz(first: ti.i32, steps: ti.types.ndarray()) -> ti.i32:
        total = 0
        for i in range(COUNT):
            n, taken = first + i, 0
            while n != 1:
                n = n // 2 if n % 2 == 0 else 3 * n + 1
                taken += 1
            steps[i] = taken  # the last is out of range
            total += taken
        return total

    return collatz


def collatz_steps(count):
    n, steps = np.arange(1, count + 1), np.zeros(count, np.int32)
    while (going := n != 1).any():
        n, steps = np.where(going, np.where(n % 2, 3 * n + 1, n // 2), 1), steps + going
    return steps


def finish_compiling():
    for thread in threading.enumerate():
        if thread.name == "taichi_go tuning":
            thread.join()


def launch_often(kernel, steps):
    expected = collatz_steps(COUNT + 3)
    for launch in range(150):
        first = launch % 3
        assert kernel(1 + first, steps) == expected[first : first + COUNT].sum()
        np.testing.assert_array_equal(steps, expected[first : first + len(steps)])
        finish_compiling()


def test_trials_change_no_result_and_repeat_no_warning(impatient):
    impatient()
    kernel, steps = collatz_kernel(), np.zeros(COUNT - 1, np.int32)
    with pytest.warns(RuntimeWarning, match="out of range") as caught:
        launch_often(kernel, steps)
    assert len(caught) == 1
    assert "measured: of" in kernel.compile(1, steps).explain()


def test_the_verdict_comes_back_from_the_disk_cache(impatient):
    impatient()
    kernel, steps = collatz_kernel(), np.zeros(COUNT, np.int32)
    launch_often(kernel, steps)
    verdict = kernel.compile(1, steps).explain()
    impatient()
    assert "measured: of" in verdict
    assert collatz_kernel().compile(1, steps).explain() == verdict


@pytest.mark.parametrize("options", [{"autotune": False}, {"simd_width": 4}])
def test_an_option_turns_trials_off(impatient, options):
    impatient(**options)
    kernel, steps = collatz_kernel(), np.zeros(COUNT, np.int32)
    launch_often(kernel, steps)
    assert "measured" not in kernel.compile(1, steps).explain()


def test_a_rival_that_cannot_be_built_ends_the_trials(impatient, monkeypatch):
    impatient()
    kernel, steps = collatz_kernel(), np.zeros(COUNT, np.int32)
    kernel(1, steps)

    def refuse(*_):
        raise MemoryError

    monkeypatch.setattr(variants.Maker, "make", refuse)
    launch_often(kernel, steps)
    assert "measured" not in kernel.compile(1, steps).explain()


def test_a_tuner_keeps_no_executable_alive(impatient):
    impatient()
    kernel, steps = collatz_kernel(), np.zeros(COUNT, np.int32)
    compiled = kernel.compile(1, steps)
    executable = weakref.ref(compiled._instance.executable(compiled._variant))
    kernel(1, steps)
    del kernel, compiled
    gc.collect()
    assert executable() is None


class Scripted:
    """Stands for an executable whose loops take the cycles that their lanes say."""

    def __init__(self, costs):
        self.costs, self.spent, self.redirection = costs, [0] * len(costs), (None, None, 0)

    def loop_cycles(self):
        return list(self.spent)

    def redirect(self, *redirection):
        self.redirection = redirection

    def launch(self, work):
        stand_in, tuner, alarm = self.redirection
        running = stand_in or self
        running.spent = [spent + cost * work for spent, cost in zip(running.spent, running.costs)]
        if tuner and sum(running.spent) >= alarm:
            tuner()
        finish_compiling()


@pytest.mark.parametrize("work", [lambda k: 10**6, lambda k: 10**6 + 10**5 * k, lambda k: 10**6 * (1 + 4 * (k % 2))])
def test_each_loop_keeps_its_own_winner(work):
    def plans(*costs):
        return tuple({**tuning._MODELLED, "way": "outer", "lanes": cost} for cost in costs)

    def build(strategies):
        return Scripted([strategy["lanes"] or cost for strategy, cost in zip(strategies, home.costs)])

    home = Scripted([100, 100, 100, 2])
    tuner = tuning.Tuner(home, [plans(50, 300, 25), plans(200, 80), plans(98), plans(1)], build, 0)
    for launch in range(400):
        home.launch(work(launch))
    assert home.redirection[0].costs == [25, 80, 100, 2]
    assert home.redirection[1] is None
    assert [strategy["rivals"] for strategy in tuner.strategies] == [3, 2, 1, 0]
    assert tuner.strategies[0]["gain"] == pytest.approx(4, rel=0.01)
