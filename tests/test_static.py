"""What is settled while a kernel is compiled: templates, static code, containers and Python objects."""

import collections
import enum
import gc
import weakref

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("fresh")


def test_a_branch_that_is_not_taken_may_hold_anything():
    settings = None

    @ti.kernel
    def run() -> int:
        if ti.static(settings is not None and settings.verbose):
            raise NotImplementedError(lambda: undefined)  # noqa: F821
        return 1 if ti.static("a" in ("a", "b")) else undefined  # noqa: F821

    assert run() == 1


def test_containers_hold_run_time_values():
    @ti.kernel
    def run(n: int) -> tuple[int, int, int]:
        powers = [n**k for k in range(4)]
        powers[0] += 10
        first, *middle, last = powers
        table = {"low": first, **{f"m{k}": v for k, v in enumerate(middle)}}
        grown = []
        for key, value in ti.static(table.items()):
            grown.append(value * len(key))
        grown.extend([last])
        return sum(grown), max(v for v in reversed(powers[:3])), table["m1"]

    assert run(3) == (33 + 6 + 18 + 27, 11, 9)


def test_python_objects_become_constants():
    class Phase(enum.IntEnum):
        SOLID = 2

    material = collections.namedtuple("Material", "density axis")(np.float32(1.5), ti.Vector([0, 1]))
    weights = np.array([[1, 2], [3, 4]])

    @ti.func
    def mass(of):
        return of.density * 2

    @ti.kernel
    def run(phase: int) -> float:
        total = 0.0
        for I in ti.static(ti.grouped(ti.ndrange(2, 2))):
            total += weights[I[0], I[1]] * (I + material.axis)[1]
        return total + mass(material) * (phase == Phase.SOLID) + Phase.SOLID.value

    assert (run(2), run(0)) == (21, 18)


def test_globals_are_read_at_the_first_call_and_then_kept():
    scale = 1

    @ti.kernel
    def scaled() -> int:
        return scale

    scale = 2
    assert scaled() == 2
    scale = 3
    assert scaled() == 2


def test_a_long_unrolled_loop_gets_a_warning_unless_the_limit_is_lifted(fresh, recwarn):
    @ti.kernel
    def total(n: int) -> int:
        result = 0
        for i in ti.static(range(40)):
            result += i * n
        return result

    with pytest.warns(SyntaxWarning, match="unrolled"):
        assert total(1) == 780
    fresh(unrolling_limit=0)
    assert total(2) == 1560
    assert not recwarn


def test_compiling_keeps_no_object_alive():
    class Settings:
        value = 4

    holder = [Settings()]
    watcher = weakref.ref(holder[0])

    @ti.kernel
    def read() -> int:
        return holder[0].value

    gc.disable()
    try:
        assert read() == 4
        holder.clear()
        assert watcher() is None
    finally:
        gc.enable()


def test_templates_specialise_and_take_no_launch_slot():
    near, far = ti.field(ti.i32, shape=5), ti.field(ti.i32, shape=(9,))

    @ti.kernel
    def ramp(out: ti.template(), step: ti.i32, squared: ti.template()):
        for i in out:
            if ti.static(squared):
                out[i] = i * i * step
            else:
                out[i] = i * step

    ramp(near, 2, False)
    ramp(far, 3, True)
    assert near.to_numpy().tolist() == [2 * i for i in range(5)]
    assert far.to_numpy().tolist() == [3 * i * i for i in range(9)]


def test_static_loop_breaks_on_a_run_time_condition():
    limits = (3, 10, 25, 60)
    bracket = ti.field(ti.i32, shape=70)

    @ti.kernel
    def classify():
        for value in bracket:
            passed = 0
            for limit in ti.static(limits):
                if value < limit:
                    break
                passed += 1
            bracket[value] = passed

    classify()
    assert np.array_equal(bracket.to_numpy(), np.searchsorted(limits, range(70), side="right"))


def test_jumps_out_of_a_static_loop_mix_with_returns_and_parallel_loops():
    x = ti.field(ti.i32, 2000)

    @ti.func
    def first_factor(n):
        for factor in ti.static(2, 3, 5):
            if n % factor != 0:
                continue
            return factor
        return n

    @ti.kernel
    def sweep(rounds: int) -> int:
        for done in ti.static(range(4)):
            if done == rounds:
                break
            for i in x:
                x[i] += first_factor(i)
            if ti.static(done == 2):
                break
        return x[35]

    assert [sweep(rounds) for rounds in (0, 1, 9)] == [0, 5, 20]
    assert "all threads" in sweep.compile(0).explain() and "serial" not in sweep.compile(0).explain()
