"""Plain Python code, math and NumPy, given run-time values while a kernel is compiled."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import taichi_go as ti

pytestmark = pytest.mark.usefixtures("fresh")


def test_plain_and_taichi_functions_call_each_other():
    @ti.func
    def clipped(v):
        return ti.max(v, 0)

    def plain(v, gains):
        v.y = v[0] * gains["y"]
        return clipped(ti.Vector([*v, -1.0])) * len(v), hasattr(v, "norm"), hasattr(v, "mass")

    @ti.kernel
    def run(x: float) -> tuple[ti.math.vec3, bool, bool]:
        v = ti.Vector([x, 0.0])
        return plain(v, {"y": x + 1})

    v, has_norm, has_mass = run(2)
    assert (v.to_list(), has_norm, has_mass) == ([4, 12, 0], 1, 0)


def test_an_update_of_a_field_from_plain_python_is_atomic():
    bins = ti.field(ti.i32, shape=2)

    def count(i):
        bins[i % 2] += 1

    @ti.kernel
    def run():
        for i in range(200_000):
            count(i)

    run()
    assert bins.to_numpy().tolist() == [100_000, 100_000]


def test_a_class_may_overload_operators_and_subscripts():
    cells = ti.field(ti.i32, shape=4)

    class Ring:
        def __getitem__(self, i):
            return cells[i % 4]

        def __rmul__(self, factor):
            return factor * self[1]

    ring = Ring()

    @ti.kernel
    def run(i: int) -> int:
        ring[i] = 7
        return i * ring

    assert run(5) == 35


def test_the_functions_of_math_and_numpy_give_their_own_results():
    names = "atan cosh sinh log2 log10 fabs degrees radians floor ceil trunc isnan isinf isfinite".split()
    unary = [getattr(math, name) for name in names] + [round, np.arctan, np.rint, np.sign, np.square, np.log2]
    binary = [math.hypot, math.copysign, math.fmod, math.pow, math.log, np.minimum, np.arctan2]

    @ti.kernel
    def run(x: ti.f64, y: ti.f64) -> ti.types.vector(len(unary + binary), ti.f64):
        return [f(x) for f in unary] + [f(x, y) for f in binary]

    expected = [float(f(2.5)) for f in unary] + [f(2.5, 1.5) for f in binary]
    assert run(2.5, 1.5).to_list() == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize(
    ("misuse", "advice"),
    [(lambda x: 1 if x > 0 else 2, "ti.select"), (lambda x: math.factorial(x), "ti.sin"), (np.isnat, "np.isnat")],
)
def test_what_cannot_be_traced_says_what_to_do(misuse, advice):
    @ti.kernel
    def run(x: float) -> float:
        return misuse(x)

    with pytest.raises(ti.TaichiTypeError, match=advice) as caught:
        run(1)
    assert "return misuse(x)" in str(caught.value)


def test_a_run_time_value_cannot_leave_its_block_its_thread_or_its_kernel():
    kept = []

    def elsewhere(x):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(lambda: x + 1).result()

    @ti.kernel
    def after_the_loop() -> int:
        for i in range(3):
            kept.append(i + 1)
        return kept[0]

    @ti.kernel
    def in_another_kernel() -> int:
        return kept[0]

    @ti.kernel
    def on_another_thread(x: int) -> int:
        return elsewhere(x)

    for use in (after_the_loop, in_another_kernel, lambda: on_another_thread(1), lambda: kept[0] + 1):
        with pytest.raises(ti.TaichiCompilationError, match="run-time value"):
            use()


def test_an_interrupt_ends_the_compilation_and_the_next_one_works():
    pending = [KeyboardInterrupt()]

    def interrupted(x):
        if pending:
            raise pending.pop()
        return x

    @ti.func
    def inner(x):
        return interrupted(x)

    def outer(x):
        return inner(x)

    @ti.kernel
    def run(x: int) -> int:
        return outer(x)

    with pytest.raises(KeyboardInterrupt):
        run(1)
    assert run(2) == 2


def test_endless_recursion_through_python_is_an_error():
    @ti.func
    def down(x):
        return bounce(x)

    def bounce(x):
        return down(x)

    @ti.kernel
    def run(x: int) -> int:
        return down(x)

    with pytest.raises(ti.TaichiCompilationError):
        run(1)


def test_threads_are_inside_the_transformer_at_the_same_time():
    everyone = threading.Barrier(3, timeout=60)

    def meet(x, k):
        everyone.wait()
        return x * k

    @ti.kernel
    def run(x: int, k: ti.template()) -> int:
        return meet(x, k) + meet(x, 1)

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda k: run(10, k), [2, 3, 4])) == [30, 40, 50]


def test_math_and_numpy_functions_on_kernel_values():
    @ti.kernel
    def wave(x: ti.f32) -> ti.f32:
        return math.sin(x) + np.sqrt(x)

    assert wave(4.0) == pytest.approx(math.sin(4) + 2, rel=1e-6)
